// The frame, and what is drawn on it.

import { $ } from "./dom.js";
import { picture } from "./server.js";
import { chosenObject, drawing, here, numberOf, state } from "./state.js";

const LEAST_DRAG = 6; // screen pixels; less is a click
const MOST_ZOOM = 16;
const view = $("view");
let loading = null, outdated = false, dragged = null, zoom = { scale: 1, x: 0, y: 0 };

// One request at a time, and then the latest wish, so that scrubbing never queues up.
export function showFrame() {
  outdated = true;
  loading ??= (async () => {
    try {
      while (outdated) {
        outdated = false;
        await load();
      }
    } finally {
      loading = null;
    }
  })();
  return loading;
}

async function load() {
  await null; // so that `loading` is set before it is cleared
  if (!state.video) return;
  const place = here(), strokes = state.strokes.length, canvas = $("picture");
  const bitmap = strokes && $("shown").checked
    ? await picture("preview", place, drawing())
    : await picture("frame", { ...place, label: chosenObject()?.label, bare: $("shown").checked ? null : 1 });
  if (place.video === state.name) {
    Object.assign(canvas, { width: bitmap.width, height: bitmap.height }).getContext("2d").drawImage(bitmap, 0, 0);
    Object.assign(canvas.dataset, { frame: place.frame, strokes });
  }
  bitmap.close();
}

export function resetStage() {
  view.hidden = !state.video;
  $("picture").width = 0;
  delete $("picture").dataset.frame;
  if (!state.video) return;
  const [width, height] = state.video.size;
  view.style.setProperty("--ratio", width / height);
  $("marks").setAttribute("viewBox", `0 0 ${width} ${height}`);
  setZoom({ scale: 1, x: 0, y: 0 });
}

export function showMarks() {
  if (!state.video) return;
  const shape = (tag, attributes) => {
    const made = document.createElementNS($("marks").namespaceURI, tag);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    return made;
  };
  const box = ([x, y, right, bottom], kind) => shape("rect", { x, y, width: right - x, height: bottom - y, class: kind });
  const r = 5 * state.video.size[0] / (view.getBoundingClientRect().width || 1), fix = drawing();
  const passedOver = state.video.candidates.filter(one => one.frame === numberOf(state.index) && !state.playing);
  $("marks").replaceChildren(
    ...passedOver.map(one => box(one.box, "candidate")),
    ...[dragged ?? fix.box].filter(Boolean).map(corners => box(corners, "drawn")),
    ...["points", "background"].flatMap(key => (fix[key] ?? []).map(([cx, cy]) => shape("circle", { cx, cy, r, class: key }))),
  );
}

function setZoom(to) {
  zoom = to;
  view.style.transform = `translate(${100 * zoom.x}%, ${100 * zoom.y}%) scale(${zoom.scale})`;
  showMarks();
}

// Where an event lies in the frame, from 0 to 1.
function shares(event) {
  const { left, top, width, height } = view.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height].map(share => Math.min(Math.max(share, 0), 1));
}

const pixel = event => shares(event).map((share, axis) => Math.round(share * state.video.size[axis]));

export function listenToStage(onStroke) {
  view.oncontextmenu = event => event.preventDefault();
  view.onwheel = event => {
    event.preventDefault();
    const scale = Math.min(Math.max(zoom.scale * Math.exp(-event.deltaY / 400), 1), MOST_ZOOM);
    const [x, y] = shares(event).map((share, axis) =>
      Math.min(Math.max([zoom.x, zoom.y][axis] + share * (zoom.scale - scale), 1 - scale), 0));
    setZoom({ scale, x, y });
  };
  view.onpointerdown = down => {
    if (state.busy || down.button === 1) return;
    const start = pixel(down), removing = down.button === 2 || down.altKey;
    view.setPointerCapture(down.pointerId);
    view.onpointermove = move => {
      if (removing || Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < LEAST_DRAG) return;
      const end = pixel(move);
      dragged = [Math.min, Math.max].flatMap(pick => [0, 1].map(axis => pick(start[axis], end[axis])));
      showMarks();
    };
    view.onpointerup = view.onpointercancel = up => {
      const stroke = dragged ? { box: dragged } : { [removing ? "background" : "points"]: start };
      view.onpointermove = view.onpointerup = view.onpointercancel = dragged = null;
      if (up.type === "pointerup") onStroke(stroke);
    };
  };
}

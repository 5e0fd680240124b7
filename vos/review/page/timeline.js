// A lane for the confidence and the frames worth checking, and one for each object.

import { $ } from "./dom.js";
import { indexOf, nameOf, state } from "./state.js";

const NAMES = 96, TOP = 40, LANE = 18;
const canvas = $("timeline"), lanes = document.createElement("canvas");
const colour = name => getComputedStyle(canvas).getPropertyValue(`--${name}`);
const xOf = index => NAMES + index * (canvas.clientWidth - NAMES) / state.video.frames;

// The lanes change seldom, so they are drawn once and copied under each new cursor.
export function showTimeline() {
  const width = canvas.clientWidth, height = TOP + LANE * (state.objects?.length ?? 1);
  canvas.style.height = `${height}px`;
  for (const one of [canvas, lanes]) Object.assign(one, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  if (!state.video) return;
  const pen = lanes.getContext("2d"), { confidences, cuts, fixes } = state.video;
  const bar = (fill, first, last, top, tall, least = 1) => {
    pen.fillStyle = fill;
    pen.fillRect(xOf(first), top, Math.max(xOf(last + 1) - xOf(first), least), tall);
  };
  const tick = (fill, index, top, tall) => {
    pen.fillStyle = fill;
    pen.fillRect(xOf(index + 0.5) - 1.5, top, 3, tall);
  };
  const name = (text, top, fill = colour("quiet")) => {
    pen.fillStyle = fill;
    pen.fillText(text.length > 14 ? `${text.slice(0, 9)}…${text.slice(-4)}` : text, 0, top + 13, NAMES - 6);
  };
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  name("Confidence", 10);
  bar(colour("panel"), 0, confidences.length - 1, 2, TOP - 6);
  pen.beginPath();
  confidences.forEach((value, index) => pen.lineTo(xOf(index + 0.5), TOP - 5 - value * (TOP - 9)));
  pen.strokeStyle = colour("accent");
  pen.stroke();
  for (const { index, span } of state.doubtful) {
    bar(`${colour("doubt")}40`, ...span, 2, TOP - 6);
    tick(colour("doubt"), index, 2, TOP - 6);
  }
  state.objects?.forEach((one, lane) => {
    const top = TOP + lane * LANE, chosen = one.id === state.chosen;
    name(nameOf(one), top, colour(chosen ? "text" : "quiet"));
    bar(colour(chosen ? "line" : "panel"), 0, confidences.length - 1, top + 1, LANE - 2);
    for (const [first, last] of one.spans) bar(one.colour, first, last, top + 4, LANE - 8);
    for (const fix of fixes) if (fix.kind === "draw" && fix.result === one.id) tick("#fff", indexOf(fix.frame), top + 1, LANE - 2);
  });
  for (const cut of cuts) bar(colour("quiet"), indexOf(cut), indexOf(cut) - 1, 0, height);
  showCursor();
}

export function showCursor() {
  if (!state.video || !lanes.width) return;
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(lanes, 0, 0);
  pen.fillStyle = colour("text");
  pen.fillRect((xOf(state.index + 0.5) - 0.75) * devicePixelRatio, 0, 1.5 * devicePixelRatio, canvas.height);
}

export function listenToTimeline(onSeek, onChoose) {
  const seek = event => onSeek(Math.floor((event.offsetX - NAMES) / (canvas.clientWidth - NAMES) * state.video.frames));
  canvas.onpointerdown = event => {
    if (!state.video) return;
    const one = state.objects?.[Math.floor((event.offsetY - TOP) / LANE)];
    if (one) onChoose(one.id);
    if (event.offsetX < NAMES) return;
    canvas.setPointerCapture(event.pointerId);
    seek(event);
  };
  canvas.onpointermove = event => canvas.hasPointerCapture(event.pointerId) && seek(event);
  addEventListener("resize", showTimeline);
}

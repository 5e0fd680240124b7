// What each click and key does.

import { $, ask, element, say } from "./dom.js";
import { listedVideos, showCandidates, showControls, showFixes, showObjects, showVideos } from "./panels.js";
import { json } from "./server.js";
import { listenToStage, resetStage, showFrame, showMarks } from "./stage.js";
import { chosenObject, drawing, here, indexOf, nameOf, numberOf, state } from "./state.js";
import { listenToTimeline, showCursor, showTimeline } from "./timeline.js";

const RESTING = 200; // milliseconds on one frame, after which it is made ready for a click
const POLLING = 150;
const OPENING = "Opening…";
const pause = milliseconds => new Promise(resolve => setTimeout(resolve, milliseconds));
let resting, loads = 0, plays = 0;

addEventListener("unhandledrejection", event => {
  event.preventDefault();
  say(event.reason.message, true);
});

function hint() {
  const one = chosenObject();
  say(one ? `Object ${one.id}: click to add a region, right-click to remove one, or drag a box round it.`
    : "New object: click on it, or drag a box round it.");
}

function redraw() {
  showControls();
  showMarks();
  showCursor();
  clearTimeout(resting);
  resting = setTimeout(() => state.video && !state.playing && json("prepare", here(), {}), RESTING);
  return showFrame();
}

function seek(index) {
  if (!state.video) return;
  Object.assign(state, { index: Math.min(Math.max(index, 0), state.video.frames - 1), playing: false, strokes: [] });
  return redraw();
}

function choose(id) {
  Object.assign(state, { chosen: id, strokes: [] });
  showObjects(choose);
  showTimeline();
  hint();
  return redraw();
}

function showAll() {
  showVideos(open);
  showObjects(choose);
  showCandidates(lookAt, take);
  showFixes();
  showTimeline();
  return redraw();
}

// The frame comes first. Reading all the masks of a long video takes a moment more.
async function load(chosen) {
  const turn = ++loads, query = { video: state.name };
  const [run, video] = await Promise.all([json("videos"), json("video", query)]);
  if (turn !== loads) return;
  const opening = !state.video;
  Object.assign(state, { run, video });
  if (opening) {
    if (video.objects.length) { // from first frame to last, until the gaps are known
      state.objects = video.objects.map(one => ({ ...one, spans: [[indexOf(one.first), indexOf(one.last)]] }));
      state.chosen = state.objects[0].id;
    }
    resetStage();
    showAll();
  }
  const meanwhile = state.chosen, timeline = await json("timeline", query);
  if (turn !== loads) return;
  Object.assign(state, timeline);
  if (!state.strokes.length && state.chosen === meanwhile) {
    const ids = state.objects.map(one => one.id);
    state.chosen = ids.includes(chosen) || chosen === null ? chosen : ids[0] ?? null;
  }
  await showAll();
}

async function open(name) {
  if (state.busy) return;
  Object.assign(state, { name, video: null, objects: null, doubtful: [], index: 0, chosen: null, strokes: [], playing: false });
  const position = state.run.videos.findIndex(video => video.name === name), { message, status } = state.run.videos[position];
  history.replaceState(null, "", `#${position}`);
  resetStage();
  showAll();
  say(OPENING);
  await load();
  if (state.name !== name || $("status").textContent !== OPENING) return;
  if (message && status !== "no object") say(message, true);
  else hint();
}

async function play() {
  const turn = ++plays;
  Object.assign(state, { playing: !state.playing, strokes: [] });
  const { frames, rate } = state.video, began = performance.now(), first = state.index < frames - 1 ? state.index : 0;
  while (state.playing && turn === plays) { // frames are dropped if they come late
    state.index = Math.min(first + Math.floor((performance.now() - began) * rate / 1000), frames - 1);
    state.playing = state.index < frames - 1;
    await Promise.all([redraw(), pause(1000 / rate)]);
  }
  redraw();
}

async function stroke(made) {
  state.playing = false;
  const clicked = made.points ?? made.background;
  if (clicked && !state.strokes.length) {
    const { id } = await json("object_at", { ...here(), x: clicked[0], y: clicked[1] });
    if (id !== null && id !== state.chosen) choose(id);
    if (id !== null && made.points) return;
  }
  state.strokes = made.box ? [made] : [...state.strokes, made];
  say("Outlining…");
  try {
    await redraw();
  } catch (error) {
    state.strokes = state.strokes.filter(one => one !== made);
    redraw();
    throw error;
  }
  if (state.strokes.length) say("Go on clicking, or propagate this mask through the video.");
}

// Follows a change that the server has begun, to its end.
async function follow(label) {
  Object.assign(state, { busy: true, playing: false });
  showControls();
  $("progress").removeAttribute("value");
  say(`${label}…`);
  let job;
  try {
    while ((job = await json("job")).running) {
      if (job.through) {
        Object.assign($("progress"), { max: job.total, value: job.through });
        say(`${label}: ${job.through} of at most ${job.total}`);
      }
      await pause(POLLING);
    }
    if (!job.error) state.strokes = [];
    await load(job.result?.object ?? state.chosen);
    say(job.error ?? job.result.told, Boolean(job.error) && !job.cancelled);
  } finally {
    state.busy = false;
    showControls();
  }
}

async function change(label, name, body) {
  if (state.busy) return;
  state.busy = true;
  await json(name, { video: state.name }, body).finally(() => (state.busy = false));
  await follow(label);
}

const fixChosen = (label, fix) => chosenObject() && change(label, "fix", { object: state.chosen, ...fix });
const propagate = reach => state.strokes.length && change("Tracking", "fix", { ...drawing(), reach });

function lookAt(candidate) {
  state.index = indexOf(candidate.frame);
  choose(null);
  return stroke({ box: candidate.box });
}

function take({ frame, box }) {
  seek(indexOf(frame));
  return change("Tracking", "fix", { frame, box });
}

function neighbour(items, present, step) {
  return items[(Math.max(items.indexOf(present), step > 0 ? -1 : 0) + step + items.length) % items.length];
}

const stepObject = step => choose(neighbour([...(state.objects ?? []).map(one => one.id), null], state.chosen, step));
const stepVideo = step => listedVideos().length && open(neighbour(listedVideos().map(one => one.name), state.name, step));

function stepDoubt(step) {
  const indices = state.doubtful.map(one => one.index);
  const next = step > 0 ? indices.find(index => index > state.index) : indices.findLast(index => index < state.index);
  return indices.length && seek(next ?? indices.at(step > 0 ? 0 : -1));
}

const actions = {
  play: () => state.video && play(),
  back: event => seek(state.index - (event.shiftKey ? 10 : 1)),
  forward: event => seek(state.index + (event.shiftKey ? 10 : 1)),
  previousDoubt: () => stepDoubt(-1),
  nextDoubt: () => stepDoubt(1),
  previousObject: () => stepObject(-1),
  nextObject: () => stepObject(1),
  previousVideo: () => stepVideo(-1),
  nextVideo: () => stepVideo(1),
  newObject: () => choose(null),
  hide: () => $("shown").click(),
  help: () => ask($("help-dialog")),
  propagate: event => propagate(event.shiftKey ? 0 : null),
  keepFrame: () => propagate(0),
  escape: () => (state.busy ? json("cancel", {}, {}) : choose(state.chosen)),
  unclick() {
    state.strokes = state.strokes.slice(0, -1);
    return redraw();
  },
  undo: () => (state.strokes.length ? actions.unclick() : change("Undoing", "undo", {})),
  remove: () => fixChosen("Deleting", { delete: true }),
  removeFromHere: () => fixChosen("Deleting", { delete: true, frame: numberOf(state.index) }),
  split: () => fixChosen("Splitting", { split: true, frame: numberOf(state.index) }),
  async rename() {
    if (!chosenObject()) return;
    const input = $("rename-dialog").querySelector("input");
    input.value = chosenObject().category;
    input.select();
    const fields = await ask($("rename-dialog"));
    if (fields) await fixChosen("Renaming", { category: fields.get("category") });
  },
  async merge() {
    if (!chosenObject()) return;
    const others = state.objects.filter(one => one.id !== state.chosen);
    if (!others.length) return say("There is no other object to merge it with.", true);
    $("merge-dialog").querySelector("select").replaceChildren(...others.map(one => new Option(nameOf(one), one.id)));
    const fields = await ask($("merge-dialog"));
    if (fields) await fixChosen("Merging", { merge: Number(fields.get("merge")), frame: fields.has("onwards") ? numberOf(state.index) : null });
  },
  async export() {
    const own = state.video?.exports ?? [];
    $("formats").replaceChildren($("formats").firstElementChild, ...state.run.exports.map(value => {
      const has = own.includes(value);
      return element("label", {}, element("input", { type: "checkbox", name: "names", value, checked: has, disabled: has }), ` ${value}`);
    }));
    $("everywhere").hidden = state.run.videos.length < 2;
    const fields = await ask($("export-dialog"));
    if (!fields) return;
    const names = [...fields.getAll("names"), ...(fields.has("everywhere") ? own.filter(name => state.run.exports.includes(name)) : [])];
    await change("Exporting", "export", { names, everywhere: fields.has("everywhere") });
  },
};

const KEYS = {
  " ": "play", arrowleft: "back", arrowright: "forward", "[": "previousDoubt", "]": "nextDoubt",
  arrowup: "previousObject", arrowdown: "nextObject", pageup: "previousVideo", pagedown: "nextVideo",
  enter: "propagate", escape: "escape", backspace: "unclick", delete: "remove",
  n: "newObject", r: "rename", m: "merge", s: "split", z: "undo", e: "export", h: "hide", "?": "help",
};

addEventListener("keydown", event => {
  const action = KEYS[event.key.toLowerCase()], commanding = event.metaKey || (event.ctrlKey && !event.altKey);
  const pressing = event.target.matches("button, [type=checkbox]") && ["play", "propagate"].includes(action);
  const typing = event.target.matches("input:not([type=checkbox]), select") || document.querySelector("dialog[open]");
  if (!action || typing || pressing || (commanding && action !== "undo")) return;
  event.preventDefault();
  actions[action](event);
});

addEventListener("click", event => {
  // After a click with the mouse, Space and Enter are the page's keys again.
  if (event.detail && !event.target.closest("dialog")) event.target.closest("button, [type=checkbox]")?.blur();
  actions[event.target.closest("[data-do]")?.dataset.do]?.(event);
});
addEventListener("focus", () => state.video && !state.busy && load(state.chosen)); // `vos fix` may have run meanwhile

$("filter").oninput = $("order").onchange = () => showVideos(open);
$("shown").onchange = redraw;
$("number").onchange = event => {
  event.target.blur();
  if (state.video) seek(indexOf(event.target.valueAsNumber) || 0);
};
listenToStage(stroke);
listenToTimeline(seek, choose);

async function begin() {
  state.run = await json("videos");
  await open((state.run.videos[location.hash.slice(1)] ?? state.run.videos[0]).name);
  if ((await json("job")).running) await follow("Working");
}

begin();

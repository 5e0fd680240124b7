// The lists and controls round the frame.

import { $, element } from "./dom.js";
import { address } from "./server.js";
import { chosenObject, nameOf, numberOf, state } from "./state.js";

const span = (className, text = "") => element("span", { className }, text);

function row(pressed, onclick, ...children) {
  return element("button", { className: "row", ariaPressed: String(pressed), onclick }, ...children);
}

export function listedVideos() {
  const wanted = $("filter").value.toLowerCase();
  const videos = state.run.videos.filter(video => video.name.toLowerCase().includes(wanted));
  return $("order").value === "name" ? videos : videos.sort((first, second) => first.confidence - second.confidence);
}

export function showVideos(onOpen) {
  $("library").hidden = state.run.videos.length < 2;
  document.title = $("title").textContent = `${state.name} · ${state.run.run}`;
  $("videos").replaceChildren(...listedVideos().map(({ name, status, confidence, fixes }) => {
    const note = status === "done" ? `${fixes ? "✎ " : ""}${confidence.toFixed(2)}` : status;
    return element("li", { title: name }, row(name === state.name, () => onOpen(name), span("name", name), span("quiet", note)));
  }));
  $("videos").querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
}

export function showObjects(onChoose) {
  const rows = state.objects?.map(one => {
    const swatch = span("swatch"), name = span("name", nameOf(one));
    swatch.style.background = one.colour;
    return element("li", {}, row(one.id === state.chosen, () => onChoose(one.id), swatch, name, span("quiet", `${one.first}–${one.last}`)));
  });
  const none = state.objects ? "None yet." : state.video ? "Reading the masks…" : "";
  $("objects").replaceChildren(...(rows?.length ? rows : [element("li", { className: "quiet" }, none)]));
  $("new").ariaPressed = String(state.chosen === null);
}

export function showCandidates(onLook, onTake) {
  const candidates = (state.video?.candidates ?? []).map((one, position) => ({ ...one, position }));
  const taken = one => state.video.fixes.some(fix => fix.frame === one.frame && String(fix.box) === String(one.box));
  const left = candidates.filter(one => !taken(one)).sort((first, second) => second.score - first.score);
  $("passed-over").hidden = !left.length;
  $("candidates").replaceChildren(...left.map(one => {
    const src = address("candidate", { video: state.name, position: one.position });
    const words = element("span", {}, `Frame ${one.frame}`, span("quiet", `${one.score.toFixed(2)}: ${one.reason}`));
    const look = row(false, () => onLook(one), element("img", { loading: "lazy", alt: "", src }), words);
    return element("li", {}, look, element("button", { onclick: () => onTake(one) }, "Take"));
  }));
}

export function showFixes() {
  const fixes = state.video?.fixes ?? [];
  $("history").hidden = !fixes.length;
  $("fixes").replaceChildren(...fixes.map(fix => element("li", {}, fix.told)).reverse());
}

export function showControls() {
  const { video, index, busy, doubtful } = state;
  $("play").textContent = state.playing ? "Pause" : "Play";
  $("drawing").hidden = busy || !state.strokes.length;
  $("working").hidden = !busy;
  $("undo").disabled = busy || !video?.fixes.length;
  for (const button of document.querySelectorAll("[data-needs-object]")) button.disabled = busy || !chosenObject();
  $("doubts").textContent = `${doubtful.length} worth checking`;
  if (!video) return;
  const reason = doubtful.find(one => one.index === index)?.reason, last = numberOf(video.frames - 1);
  Object.assign($("number"), { min: video.start, max: last, step: video.stride, value: numberOf(index) });
  $("position").textContent = `of ${last} · confidence ${video.confidences[index].toFixed(2)}${reason ? ` · ${reason}` : ""}`;
}

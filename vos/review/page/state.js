// What the page knows, and what the user has chosen.

export const state = {
  run: null,
  name: null,
  video: null,
  objects: null, // null until the masks have been read
  doubtful: [],
  index: 0,
  chosen: null, // an object's id, or null for a new one
  strokes: [], // on this frame, oldest first: {points}, {background} or {box}
  playing: false,
  busy: false,
};

export const numberOf = index => state.video.start + index * state.video.stride;
export const indexOf = number => Math.round((number - state.video.start) / state.video.stride);
export const nameOf = one => `${one.category} ${one.id}`;
export const chosenObject = () => state.objects?.find(one => one.id === state.chosen);
export const here = () => ({ video: state.name, frame: numberOf(state.index) });

export function drawing() {
  const all = key => state.strokes.filter(stroke => stroke[key]).map(stroke => stroke[key]);
  const box = all("box").at(-1);
  const fix = { frame: numberOf(state.index), object: state.chosen, box, keep: box ? null : true };
  for (const key of ["points", "background"]) if (all(key).length) fix[key] = all(key);
  return fix;
}

export const $ = id => document.getElementById(id);

// Children that are text stay text.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function say(text, problem = false) {
  $("status").textContent = text;
  $("status").className = problem ? "problem" : "";
}

// Resolves to the dialog's fields, or to null if it is dismissed.
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise(resolve => {
    dialog.onclose = () => resolve(dialog.returnValue === "ok" ? new FormData(dialog.querySelector("form")) : null);
  });
}

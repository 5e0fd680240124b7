// Requests. Addresses are relative, so each carries the token that the page's own has.

export function address(name, query = {}) {
  return `${name}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value != null))}`;
}

async function ask(name, query, body) {
  const sending = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address(name, query), sending).catch(() => {
    throw new Error("There is no answer: is `vos review` still running?");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const json = async (name, query, body) => (await ask(name, query, body)).json();

export const picture = async (name, query, body) => createImageBitmap(await (await ask(name, query, body)).blob());

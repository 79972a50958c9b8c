// What the pages' scripts share. Text reaches a page only as text nodes, and never as markup.

export const byId = (id) => document.getElementById(id);

export const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** A number too large for JavaScript keeps its digits, as text. */
export const parse = (text) =>
  JSON.parse(text, (_, value, context) =>
    typeof value === "number" && !Number.isSafeInteger(value) ? (context?.source ?? value) : value,
  );

export async function send(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal });
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

export const post = async (path, body, signal) => parse(await (await send(path, body, signal)).text());

/** A handler that marks its button busy, and puts an error in words in an element. */
export const action = (work, problem = byId("problem")) => async (event) => {
  event?.preventDefault();
  const button = event?.submitter ?? event?.currentTarget;
  problem.textContent = "";
  button?.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    if (error.name === "AbortError") return;
    problem.textContent = error instanceof TypeError ? "the server doesn't answer." : `${error.message}.`;
    problem.scrollIntoView({ block: "nearest" });
  } finally {
    button?.removeAttribute("aria-busy");
  }
};

/** Gives a function whose each call aborts the request that had the signal from the last. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    return (controller = new AbortController()).signal;
  };
}

export function say(note, text, tone = "") {
  note.className = `note ${tone}`;
  note.textContent = text;
}

/** With a warm cache the kernels load in a moment, which isn't worth a notice. */
export async function noteCompiling() {
  for (let checks = 0; ; checks++) {
    const { compiling } = await fetch("/api/compiling").then((reply) => reply.json(), () => ({}));
    byId("compiling").hidden = !(compiling && checks > 1);
    if (!compiling) return;
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

// What the pages' scripts share. Text reaches a page only as text nodes, and never as markup.

const PATIENCE_MILLISECONDS = 330_000; // The server gives up sooner, even while it compiles.
export const NO_SERVER = "The server doesn't answer. It may have been stopped.";

export const byId = (id) => document.getElementById(id);

export const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function say(note, text, tone = "") {
  note.className = `note ${tone}`;
  note.textContent = text;
}

/** Disables a control with the reason, or with none enables it. The element that describes it shows the reasons. */
export function disable(control, why) {
  Object.assign(control, { disabled: Boolean(why), title: why || "" });
  const id = control.getAttribute("aria-describedby");
  if (!id) return;
  const reasons = [...document.querySelectorAll(`[aria-describedby="${id}"]:disabled`)].map((each) => each.title);
  byId(id).textContent = [...new Set(reasons)].join(" ");
}

// Requests

/** A number too large for JavaScript keeps its digits, as text. */
export const parse = (text) =>
  JSON.parse(text, (_, value, context) =>
    typeof value === "number" && !Number.isSafeInteger(value) ? (context?.source ?? value) : value,
  );

/** Awaits a part of a request. It throws an AbortError if the signal has been aborted, even just now. */
export async function received(part, signal) {
  const result = await part.catch(() => undefined);
  signal?.throwIfAborted();
  if (result === undefined) throw new Error(NO_SERVER);
  return result;
}

export function fetched(path, options = {}) {
  const signal = AbortSignal.any([AbortSignal.timeout(PATIENCE_MILLISECONDS), options.signal].filter(Boolean));
  return received(fetch(path, { ...options, signal }), options.signal);
}

export async function send(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetched(path, { method: "POST", headers, body: JSON.stringify(body), signal });
  if (!response.ok) throw new Error(`${(await received(response.json(), signal)).detail}.`);
  return response;
}

export const post = async (path, body, signal) => parse(await received((await send(path, body, signal)).text(), signal));

/** Gives a function whose each call aborts the request that had the signal from the last. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    return (controller = new AbortController()).signal;
  };
}

/** A handler that marks its button busy, and puts an error in an element. One that was aborted says nothing. */
export function action(work, problem = byId("problem")) {
  let running = 0;
  return async (event) => {
    event?.preventDefault();
    const button = event?.submitter ?? event?.currentTarget;
    problem.textContent = "";
    running++;
    button?.setAttribute("aria-busy", "true");
    try {
      await work(event);
    } catch (error) {
      if (error.name === "AbortError") return;
      problem.textContent = error.message;
      problem.scrollIntoView({ block: "nearest" });
    } finally {
      if (!--running) button?.removeAttribute("aria-busy");
    }
  };
}

// The address holds the puzzle and the progress

/** Rewrites the address's query. As a new step, Back returns to what it held before. */
export function remember(query, { isNewStep = false } = {}) {
  const address = Object.assign(new URL(location), { search: new URLSearchParams(query) });
  if (address.href !== location.href) history[isNewStep ? "pushState" : "replaceState"](null, "", address);
}

/** Calls `restore` with the address's query: now, and after Back or Forward. */
export function followAddress(restore) {
  (onpopstate = () => restore(new URLSearchParams(location.search)))();
}

/** With a warm cache the kernels load in a moment, which isn't worth a notice. */
export async function noteCompiling() {
  for (let checks = 0; ; checks++) {
    const { compiling } = await fetched("/api/compiling").then((reply) => reply.json()).catch(() => ({}));
    byId("compiling").hidden = !(compiling && checks > 1);
    if (!compiling) return;
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

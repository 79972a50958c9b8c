// Keeps a page up to date, as the server renders it, or else says that it is not.
//
// `#state` is refreshed all the time. When its version changes, as when a run finishes, every part
// that is marked `data-live` changes with it, so that a badge never stands over older numbers.

import { byId, fetched, received } from "./site.js";

const LEAST_PAUSE_MILLISECONDS = 2000;

async function rendered(address) {
  const text = await received((await fetched(address)).text());
  const page = new DOMParser().parseFromString(text, "text/html");
  if (page.getElementById("state")) return page;
  throw new Error(`${page.querySelector("[role=alert]")?.textContent ?? text}.`);
}

function replace(part, fresh) {
  const focused = part.contains(document.activeElement) && document.activeElement.href;
  part.replaceWith(fresh);
  [...fresh.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
}

async function refresh() {
  const state = byId("state");
  const fresh = (await rendered(state.dataset.from ?? location.href)).getElementById("state");
  if (fresh.dataset.version !== state.dataset.version) {
    const page = await rendered(location.href);
    for (const part of document.querySelectorAll("[data-live]")) replace(part, page.getElementById(part.id));
  } else if (!fresh.isEqualNode(state)) replace(state, fresh);
}

function sayWhetherStale(why, since) {
  const words = why ? `This page shows how things were at ${since.toLocaleTimeString("en-GB")}, and can't be updated. ${why}` : "";
  if (byId("stale").textContent !== words) byId("stale").textContent = words;
  byId("fresh")?.toggleAttribute("hidden", Boolean(why));
}

// Other rows begin at their first page.
byId("choice")?.addEventListener("input", () => byId("page") && (byId("page").value = 1));

sayWhetherStale("");
for (let updated = new Date(), took = 0; ; ) {
  // A folder that is slow to read is read less often.
  await new Promise((resolve) => setTimeout(resolve, Math.max(LEAST_PAUSE_MILLISECONDS, 2 * took)));
  if (document.hidden) continue;
  const began = new Date();
  try {
    await refresh();
    [updated, took] = [began, new Date() - began];
    sayWhetherStale("");
  } catch (error) {
    sayWhetherStale(error.message, updated);
  }
}

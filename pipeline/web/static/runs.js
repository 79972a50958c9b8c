// Keeps the part of a page that is marked `live` up to date, as the server renders it.

import { byId } from "./site.js";

const PAUSE_MILLISECONDS = 2000;

async function refresh(live) {
  const response = await fetch(live.dataset.from ?? location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("#live, [data-state]");
  if (!fresh || fresh.innerHTML === live.innerHTML) return;
  const focused = live.contains(document.activeElement) && document.activeElement.href;
  live.replaceChildren(...fresh.childNodes);
  live.id = fresh.id; // A run that has finished is live no longer.
  [...live.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
}

while (byId("live")) {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));
  if (!document.hidden) await refresh(byId("live")).catch(() => {}); // The server may come back.
}

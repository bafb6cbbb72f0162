// Keeps the parts that are marked data-live up to date. None of them holds a field to type in.

const CHECK_INTERVAL_MS = 250;
// When the server is slow to answer, each page asks less often, and leaves it time for people.
const REST_FACTOR = 4;
const LONGEST_REST_MS = 2000;
const CONTROLS = "a, button";
const HEADERS = { "X-Requested-With": "live" };
const served = new Map();
let shown = document.querySelector("[data-news]").dataset.news;

const identity = (control) =>
  [control.form?.getAttribute("action"), control.getAttribute("href"), control.textContent].join();

// Returns false if the part is in use, and has to wait.
function refresh(part, fresh) {
  const html = fresh.innerHTML;
  if (html === (served.get(part) ?? part.innerHTML)) return true;
  if (part.querySelector("[aria-busy], dialog[open], :is(a, button):active")) return false;
  const focused = part.contains(document.activeElement) && identity(document.activeElement);
  for (const button of fresh.querySelectorAll("[data-waits]")) button.disabled = false;
  part.replaceChildren(...fresh.childNodes);
  served.set(part, html);
  const controls = [...part.querySelectorAll(CONTROLS)];
  controls.find((control) => identity(control) === focused)?.focus({ preventScroll: true });
  return true;
}

async function check() {
  const { news } = await (await fetch("/pulse")).json();
  if (String(news) === shown) return;
  const parts = [...document.querySelectorAll("[data-live]")];
  // Most pages have only the alerts, and some are slow to make or begin something.
  const response = await fetch(parts.length > 1 ? location.href : "/alerts", { headers: HEADERS });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const done = parts.map((part) => {
    const fresh = page.getElementById(part.id);
    return !fresh || refresh(part, fresh);
  });
  if (done.every(Boolean)) shown = String(news);
}

let rest = CHECK_INTERVAL_MS;
while (document.querySelector("[data-live]")) {
  await new Promise((resume) => setTimeout(resume, rest));
  const began = performance.now();
  // It is for idle.js to say that the desk has stopped.
  if (!document.hidden) await check().catch(() => {});
  const took = performance.now() - began;
  rest = Math.min(Math.max(CHECK_INTERVAL_MS, REST_FACTOR * took), LONGEST_REST_MS);
}

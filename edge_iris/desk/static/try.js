// The page for trying a camera: its two steps, dropped files, and the list of results.

import { advise, ask, bitmapOf, camera, fail, isOn, prompt, showStill, start, stop, write } from "./camera.js";

const IDLE_MS = 10 * 60 * 1000;
const MOST_RESULTS = 60;
const VERDICT_MS = 5000;
const SCALE_END = 0.6; // Strangers lie around 0.5.
const PROMPTS = { enrol: "Enrolling: hold one eye close and still", try: "Trying: show an eye" };

const limits = document.body.dataset;
const form = document.querySelector("form");
const enrolling = document.getElementById("enrolling");
const results = document.getElementById("results");
const list = results.querySelector("ol");
const [enrol, forget, attempt] = document.querySelectorAll("[data-step]");
const held = document.getElementById("held");
const note = enrolling.querySelector("[data-note]");
const firstNote = note.textContent;

let state = { aim: "look", hasEye: false, kept: 0 };
let heldIsRendered = false;
let lastActive = Date.now();

function render() {
  const { aim, hasEye, kept } = state;
  const focused = document.activeElement;
  enrolling.className = hasEye ? "done" : "now";
  enrolling.nextElementSibling.className = hasEye ? "now" : "";
  const heldUntil = heldIsRendered ? "you enrol your own, or drop a picture" : "you close this page";
  write(note, hasEye ? `This eye is held in memory until ${heldUntil}.` : firstNote);
  Object.assign(enrolling.querySelector("progress"), { hidden: aim !== "enrol", value: kept });
  write(enrol, aim === "enrol" ? "Cancel" : "Enrol from the camera");
  write(attempt, aim === "try" ? "Cancel" : "Try from the camera");
  enrol.hidden = hasEye && !heldIsRendered;
  held.hidden = forget.hidden = attempt.disabled = !hasEye;
  enrol.classList.toggle("primary", isOn() && aim === "look");
  attempt.classList.toggle("primary", isOn() && aim === "look" && hasEye);
  if (focused.hidden) (hasEye ? attempt : enrol).focus({ preventScroll: true });
  prompt((isOn() && PROMPTS[aim]) || "");
}

function wordsFor({ enrolled, tried, refused }) {
  if (refused) return refused;
  if (enrolled) {
    return { tone: "plain", title: "Enrolled", text: `From ${enrolled} image${enrolled > 1 ? "s" : ""}. Now try it, or another eye.` };
  }
  const [distance, limit] = [tried.distance, tried.threshold].map((number) => number.toFixed(3));
  return tried.same_eye
    ? { tone: "good", title: "Same eye", text: `Distance ${distance}, under the threshold of ${limit}. A door would open.` }
    : { tone: "bad", title: "No match", text: `Distance ${distance}, over the threshold of ${limit}. A door would stay locked.` };
}

async function draw(jpeg, canvas) {
  const picture = await bitmapOf(jpeg);
  Object.assign(canvas, { width: picture.width, height: picture.height });
  canvas.getContext("2d").drawImage(picture, 0, 0);
}

function showHeld({ source, picture }) {
  held.querySelector("bdi").textContent = source;
  draw(picture, held.querySelector("canvas"));
}

function addResult(outcome) {
  const item = document.getElementById("outcome").content.firstElementChild.cloneNode(true);
  const { tone, title, text } = wordsFor(outcome);
  item.classList.add(tone);
  item.querySelector(".verdict").textContent = title;
  item.querySelector("bdi").textContent = outcome.source;
  item.querySelector("[data-detail]").textContent = text;
  const [scale, canvas] = [item.querySelector(".scale"), item.querySelector("canvas")];
  scale.hidden = !outcome.tried;
  if (outcome.tried) {
    const place = (distance) => `${100 * Math.min(Math.max(distance / SCALE_END, 0), 1)}%`;
    scale.style.setProperty("--mark", place(outcome.tried.distance));
    scale.style.setProperty("--limit", place(outcome.tried.threshold));
  }
  if (outcome.picture) draw(outcome.picture, canvas);
  list.prepend(item);
  list.children[MOST_RESULTS]?.remove();
  results.hidden = false;
  advise({ tone, title, text }, VERDICT_MS);
}

async function step(name) {
  if (name === "enrol" && heldIsRendered) await step("forget");
  if (name === "forget") heldIsRendered = false;
  await ask(name);
  if (isOn()) advise({ tone: "plain", title: "Looking", text: "" }); // The last verdict gives way.
  if (name === "forget") {
    list.replaceChildren();
    results.hidden = true;
    held.querySelector("canvas").width = 0; // This wipes the picture.
    if (!isOn()) stop();
  }
}

/** Sends the files one at a time, each as its own attempt. */
async function sendFiles(files, rendered = false) {
  if (form.ariaBusy) return;
  if (files.length > Number(limits.maxFiles)) return fail(new Error(limits.tooLarge));
  form.ariaBusy = "true";
  const bar = form.querySelector("progress");
  stop();
  // The rendered eye is only a demonstration, so the user's own pictures start afresh.
  if (heldIsRendered) await step("forget").catch(fail);
  heldIsRendered = rendered;
  for (const [done, [name, file]] of files.entries()) {
    bar.hidden = false;
    done ? (bar.value = done / files.length) : bar.removeAttribute("value");
    if (!done) advise({ tone: "plain", title: "Reading", text: name });
    try {
      if (file.size > Number(limits.maxBytes)) throw new Error(limits.tooLarge);
      const { view, outcome } = await ask(`file?name=${encodeURIComponent(name)}`, file);
      await showStill({ ...view, advice: wordsFor(outcome) });
    } catch (error) {
      stop();
      addResult({ source: name, refused: { tone: "warn", title: "Not used", text: error.message } });
    }
  }
  bar.hidden = true;
  form.ariaBusy = null;
  list.firstElementChild.scrollIntoView({ block: "nearest" });
}

async function useRenderedEyes() {
  if (form.ariaBusy) return;
  await step("forget");
  const fetched = JSON.parse(results.dataset.renderedUrls).map(async ([name, url]) => [name, await (await fetch(url)).blob()]);
  await sendFiles(await Promise.all(fetched), true);
}

camera.addEventListener("switched", () => {
  // Otherwise the next camera would enrol or try whatever it first saw.
  if (!isOn() && state.aim !== "look") ask("look").catch(() => {});
  render();
});
camera.addEventListener("answer", ({ detail }) => {
  state = detail;
  if (detail.outcome?.enrolled) showHeld(detail.outcome);
  if (detail.outcome) addResult(detail.outcome);
  render();
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-rendered]")) useRenderedEyes().catch(fail);
  const name = target.dataset.step;
  if (!name || form.ariaBusy) return;
  step(name === state.aim ? "look" : name)
    .then(() => state.aim !== "look" && !isOn() && start())
    .catch(fail);
});
form.addEventListener("files", (event) => {
  event.preventDefault();
  sendFiles(event.detail.toSorted(([one], [other]) => one.localeCompare(other, "en", { numeric: true })));
});

// As at the desk, no eye stays on a screen that has been left alone.
for (const type of ["keydown", "pointerdown", "wheel", "drop"]) {
  addEventListener(type, () => (lastActive = Date.now()), { passive: true });
}
setInterval(() => {
  if (Date.now() - lastActive < IDLE_MS || (!isOn() && results.hidden)) return;
  stop();
  document.body.replaceChildren();
  location.reload();
}, 5000);
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

render();

// Enrolment at the desk's camera: shows how far each eye has come.

import { advise, ask, camera, fail, isOn, prompt, start, stop, write } from "./camera.js";

const form = document.getElementById("sitting");
const submit = form.querySelector("footer button");
const power = document.querySelector("[data-switch]");
let state = JSON.parse(form.dataset.state);

// For each stage: what stands under the eye's name, and on its button.
const STAGES = {
  waiting: ["Not taken yet.", "Take it now"],
  taking: ["The best frames are kept.", "Skip it"],
  "leaning back": ["Taken. Now for a fresh try.", "Skip it"],
  trying: ["Taken. Now for a fresh try.", "Skip it"],
  passed: ["It passed a fresh try.", "Take it again"],
  failed: ["Fresh tries did not match its images, so they are dropped. Show the same eye, wide open.", "Take it again"],
  skipped: ["Skipped.", "Take it now"],
};

function promptFor(side) {
  const { stage } = state.eyes[side];
  if (stage === "leaning back") return "Lean back";
  return `Show the ${side} eye${stage === "trying" ? " again" : ""}`;
}

function render() {
  for (const row of form.querySelectorAll("[data-side]")) {
    const { stage, kept } = state.eyes[row.dataset.side];
    const isNow = row.dataset.side === state.side;
    row.className = isNow ? "now" : ({ passed: "done", failed: "failed" }[stage] ?? "");
    write(row.querySelector("[data-note]"), STAGES[stage][0]);
    write(row.querySelector("button span"), STAGES[stage][1]);
    Object.assign(row.querySelector("progress"), { hidden: !isNow, value: kept });
  }
  prompt(isOn() && state.side ? promptFor(state.side) : "");
  const passed = Object.keys(state.eyes).filter((side) => state.eyes[side].stage === "passed");
  submit.disabled = !passed.length || state.side !== null;
  power.disabled = !state.side;
  write(submit, passed.length === 1 && !state.side ? `Enrol the ${passed[0]} eye only` : "Enrol");
  return passed;
}

function finish(passed) {
  stop();
  if (passed.length === 2) {
    advise({ tone: "good", title: "Both eyes passed a fresh try", text: "Press “Enrol” to store them." });
    if (document.activeElement.tagName !== "INPUT") submit.focus();
  } else if (passed.length) {
    advise({ tone: "warn", title: `Only the ${passed[0]} eye is taken`, text: "Take the other, or enrol this one alone." });
  } else {
    advise({ tone: "warn", title: "No eye is taken", text: "Choose the eye to take next." });
  }
}

camera.addEventListener("switched", render);
camera.addEventListener("answer", ({ detail }) => {
  state = detail;
  const passed = render();
  if (!state.side) finish(passed);
});

form.addEventListener("click", async ({ target }) => {
  const side = target.closest("button")?.closest("[data-side]")?.dataset.side;
  if (!side) return;
  try {
    await ask(side === state.side ? `${side}?skip` : side);
    if (state.side && !isOn()) start();
  } catch (error) {
    fail(error);
  }
});

render();

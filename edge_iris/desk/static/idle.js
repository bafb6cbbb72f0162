// The desk locks itself. This takes names and eyes off the screen when it has, and tells it that
// typing and scrolling are not idleness.

const CHECK_INTERVAL_MS = 2000;
let active = false;
let failures = 0;

for (const type of ["keydown", "pointerdown", "wheel"]) {
  addEventListener(type, () => (active = true), { passive: true });
}

async function check() {
  try {
    if (active) {
      active = false;
      await fetch("/stay", { method: "POST", redirect: "manual" });
    }
    const response = await fetch("/pulse");
    if (!(await response.json()).unlocked) location.reload();
    failures = 0;
  } catch {
    // One failure may be only a request that leaving the page cut short.
    if (++failures < 2) return;
    clearInterval(timer);
    document.body.replaceChildren(document.getElementById("stopped").content);
  }
}

const timer = setInterval(check, CHECK_INTERVAL_MS);

addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

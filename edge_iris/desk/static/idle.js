// Takes names and eyes off the screen when the desk has locked, someone has been erased or the
// passphrase has changed, and tells the desk that typing and scrolling are not idleness.

const CHECK_INTERVAL_MS = 2000;
const shownEra = document.querySelector("[data-era]").dataset.era;
let active = false;
let failures = 0;

for (const type of ["keydown", "pointerdown", "wheel"]) {
  addEventListener(type, () => (active = true), { passive: true });
}

function clear() {
  clearInterval(timer);
  document.body.replaceChildren();
  location.replace(location.pathname); // Without the query, which may hold a name.
}

async function check() {
  try {
    if (active) {
      active = false;
      await fetch("/stay", { method: "POST", redirect: "manual" });
    }
    const response = await fetch("/pulse");
    const { unlocked, era } = await response.json();
    // A form that is being sent is about to leave the page, and may be what began the new era.
    if (!unlocked || (era !== shownEra && !document.querySelector("[aria-busy]"))) clear();
    failures = 0;
  } catch {
    // One failure may be only a request that leaving the page cut short.
    if (++failures < 2) return;
    clearInterval(timer);
    document.body.replaceChildren(document.getElementById("stopped").content);
  }
}

const timer = setInterval(check, CHECK_INTERVAL_MS);

// Browsers slow the timers of a tab that is not in view.
document.addEventListener("visibilitychange", () => document.hidden || check());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

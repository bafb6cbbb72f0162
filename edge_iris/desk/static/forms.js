// Sends forms without leaving the page, so that a refusal appears beside what was typed.

const PROGRESS_INTERVAL_MS = 400;
const DOUBLE_CLICK_MS = 700;
const limits = document.body.dataset;

export function showProblem(form, text, remedy) {
  form.querySelector(".problem")?.remove();
  if (!text) return;
  const problem = Object.assign(document.createElement("p"), {
    className: "problem",
    role: "alert",
    textContent: text,
  });
  if (remedy) {
    const link = { href: remedy.url, textContent: remedy.text };
    problem.append(" ", Object.assign(document.createElement("a"), link), ".");
  }
  const footer = form.querySelector(":scope > footer");
  footer ? footer.before(problem) : form.append(problem);
  problem.scrollIntoView({ block: "nearest" });
}

function tooLarge(data) {
  const files = [...data.values()].filter((value) => value instanceof File);
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  return files.length > Number(limits.maxFiles) || bytes > Number(limits.maxBytes);
}

function showProgress(form) {
  const bar = form.querySelector("progress") ?? document.getElementById("working");
  bar.removeAttribute("value");
  const timer = setInterval(async () => {
    bar.hidden = false;
    const { done, total } = await (await fetch("/pulse")).json();
    if (total) bar.value = done / total;
  }, PROGRESS_INTERVAL_MS);
  return () => {
    clearInterval(timer);
    bar.hidden = true;
  };
}

export async function send(form, data) {
  if (form.ariaBusy) return;
  if (tooLarge(data)) return showProblem(form, limits.tooLarge);
  showProblem(form, "");
  form.ariaBusy = "true";
  const hideProgress = showProgress(form);
  try {
    const response = await fetch(form.getAttribute("action"), {
      method: "POST",
      body: data,
      headers: { "X-Requested-With": "fetch" },
    });
    const next = response.headers.get("Location");
    if (next) return location.assign(next);
    showProblem(form, await response.text(), JSON.parse(response.headers.get("Remedy")));
  } catch {
    showProblem(form, "The desk did not answer, or a file could not be read. Is it still running?");
  } finally {
    hideProgress();
  }
  form.ariaBusy = null;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  send(form, new FormData(form, event.submitter));
});

document.addEventListener("click", (event) => {
  const { target } = event;
  const thumbnail = target.closest("[data-enlarges]");
  if (thumbnail) {
    // Shown in the page, where the idle lock can take it off the screen.
    event.preventDefault();
    const viewer = document.getElementById("viewer");
    const { alt } = thumbnail.querySelector("img");
    Object.assign(viewer.querySelector("img"), { src: thumbnail.href, alt });
    viewer.showModal();
  }
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  if (target.closest("[data-closes]")) target.closest("dialog").close();
});

// However a dialog was closed, it opens again with what is saved. The event does not bubble.
document.addEventListener(
  "close",
  ({ target }) => {
    for (const form of target.querySelectorAll("form")) {
      form.reset();
      showProblem(form, "");
    }
  },
  { capture: true },
);

// The second half of a double click would meet whichever button the next page has in that place.
setTimeout(
  () => document.querySelectorAll("[data-waits]").forEach((button) => (button.disabled = false)),
  document.querySelector(".news") ? DOUBLE_CLICK_MS : 0,
);

// With "#main" left in the address, the browser would ignore autofocus on the search's next page.
document.querySelector(".skip")?.addEventListener("click", (event) => {
  event.preventDefault();
  document.getElementById("main").focus();
});

const search = document.querySelector('[type="search"][autofocus]');
search?.setSelectionRange(search.value.length, search.value.length);

document.querySelector("a[data-save]")?.click();

// Runs the camera of templates/camera.html: sends its frames, and draws and says what comes back.
// One request is under way at a time, so a slow computer gets fewer frames and never late ones.

const FRAME_MS = 1000 / 15;
const NO_PICTURE_MS = 8000;
const JPEG_QUALITY = 0.95;
const WANTED = { width: { ideal: 1920 }, height: { ideal: 1080 } };
const COLOURS = { pupil: "#ffc828", good: "#28dc78", poor: "#ff8a5c", other: "#ffffff99" };

const REFUSED = [
  "The camera was refused",
  "Allow it with the icon in the address bar, and start it again. If the browser never asked, allow the browser in the system's privacy settings.",
];
const MISSING = ["No camera was found", "Plug one in, and press “Start the camera” again."];
const BUSY = [
  "The camera is busy",
  "Close any video call or other program that uses it, and start it again.",
];
const LOST = ["The camera has stopped", "Check its cable and its shutter, and start it again."];
const FAULTS = {
  NotAllowedError: REFUSED,
  SecurityError: REFUSED,
  NotFoundError: MISSING,
  OverconstrainedError: MISSING,
  NotReadableError: BUSY,
  AbortError: BUSY,
};

const root = document.querySelector(".camera");
const [video, overlay, choice, power] = ["video", "canvas", "select", "[data-switch]"].map((part) =>
  root.querySelector(part),
);
const shortfall = document.querySelector(".shortfall");
const frame = document.createElement("canvas");

let run = null; // From switching on until switching off.
let queue = Promise.resolve();
let resumes = false;
let heldUntil = 0;

/** Sends "answer", whose detail is the server's, and "switched". */
export const camera = new EventTarget();
export const isOn = () => run !== null;

/** A screen reader reads out a text that is set again, even to the same words. */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** For `holdMs`, the frames' own advice does not replace it. */
export function advise({ tone, title, text }, holdMs = 0) {
  heldUntil = performance.now() + holdMs;
  const advice = root.querySelector(".advice");
  advice.className = `advice ${tone}`;
  write(advice.querySelector("strong"), title);
  write(advice.querySelector("p span"), text);
}

export function prompt(text) {
  write(root.querySelector(".prompt"), text);
}

function jpegOf(base64) {
  const letters = atob(base64);
  const bytes = new Uint8Array(letters.length);
  for (let n = 0; n < letters.length; n++) bytes[n] = letters.charCodeAt(n);
  return new Blob([bytes], { type: "image/jpeg" });
}

export function bitmapOf(base64) {
  return createImageBitmap(jpegOf(base64));
}

/** Waits for the requests before it, so that answers come in the order of asking. */
export function ask(path, body) {
  const answer = queue.then(async () => {
    const headers = { "X-Requested-With": "fetch" };
    const response = await fetch(`${root.dataset.url}/${path}`, { method: "PUT", body, headers }).catch(() => {
      throw new Error("Edge Iris did not answer. Is it still running?");
    });
    if (response.headers.has("Location")) throw new Error("The desk has locked.");
    if (!response.ok) throw new Error(await response.text());
    const detail = await response.json();
    camera.dispatchEvent(new CustomEvent("answer", { detail }));
    return detail;
  });
  queue = answer.catch(() => {});
  return answer;
}

export function fail(error) {
  stop();
  advise({ tone: "bad", title: "That did not work", text: error.message });
}

/** Shows a file's picture in the camera's place. */
export async function showStill(view) {
  const picture = await bitmapOf(view.picture);
  if (run) return;
  root.dataset.shows = "still";
  show(view, picture);
}

function show(view, picture) {
  // Drawn at the screen's resolution, so that lines are as fine on any size of frame.
  const fit = Math.min(overlay.clientWidth / view.width, overlay.clientHeight / view.height);
  const scale = fit * devicePixelRatio;
  overlay.width = Math.max(1, Math.round(view.width * scale));
  overlay.height = Math.max(1, Math.round(view.height * scale));
  const pen = overlay.getContext("2d");
  if (picture) pen.drawImage(picture, 0, 0, overlay.width, overlay.height);
  pen.lineWidth = 2 * devicePixelRatio;
  for (const eye of view.eyes) {
    for (const [part, colour] of [["pupil", "pupil"], ["iris", eye.good ? "good" : "poor"]]) {
      pen.strokeStyle = COLOURS[eye.wanted ? colour : "other"];
      pen.beginPath();
      for (const [x, y] of eye[part]) pen.lineTo((x + 0.5) * scale, (y + 0.5) * scale);
      pen.closePath();
      pen.stroke();
    }
  }
  if (performance.now() >= heldUntil) advise(view.advice);
  showGauges(view.gauges);
  shortfall.hidden = !view.shortfall;
  if (view.shortfall) {
    write(shortfall.querySelector("h2"), view.shortfall.title);
    write(shortfall.querySelector("[data-text]"), view.shortfall.text);
    write(shortfall.querySelector("[data-works]"), view.shortfall.works);
    if (!run.warned) shortfall.scrollIntoView({ block: "nearest" });
    run.warned = true;
  }
}

function showGauges(gauges) {
  for (const gauge of root.querySelectorAll("[data-gauge]")) {
    const { text = "–", level = 0 } = gauges?.[gauge.dataset.gauge] ?? {};
    write(gauge.querySelector("dd"), text);
    gauge.className = level >= 1 ? "good" : "warn";
    gauge.style.setProperty("--level", level);
  }
}

function switched(shows) {
  root.dataset.shows = shows;
  overlay.width = 0;
  showGauges(null);
  power.classList.toggle("primary", !run);
  write(power.querySelector("span"), run ? "Stop the camera" : "Start the camera");
  camera.dispatchEvent(new Event("switched"));
}

/** Also takes a file's picture off the screen. */
export function stop() {
  resumes = false;
  run?.stream?.getTracks().forEach((track) => track.stop());
  run = video.srcObject = null;
  frame.width = 0;
  switched("nothing");
  advise({ tone: "plain", title: "The camera is off", text: "Its pictures never leave this computer." });
}

function giveUp([title, text]) {
  stop();
  advise({ tone: "bad", title, text });
}

export async function start() {
  if (run) stop();
  const mine = (run = { id: crypto.randomUUID() });
  shortfall.hidden = true;
  switched("camera");
  advise({ tone: "plain", title: "Starting the camera", text: "If the browser asks, allow it." });
  try {
    const deviceId = choice.value ? { exact: choice.value } : undefined;
    mine.stream = await navigator.mediaDevices.getUserMedia({ video: { ...WANTED, deviceId } });
  } catch (error) {
    if (run === mine) giveUp(FAULTS[error.name] ?? ["The camera did not start", error.message]);
    return listCameras(); // Another may be free.
  }
  const [track] = mine.stream.getVideoTracks();
  if (run !== mine) return track.stop();
  track.onended = () => run === mine && giveUp(LOST);
  video.srcObject = mine.stream;
  video.play().catch(() => {}); // It fails if the camera is stopped first.
  listCameras(track.getSettings().deviceId);
  sendFrames(mine).catch((error) => run === mine && fail(error));
}

async function sendFrames(mine) {
  const started = performance.now();
  while (run === mine) {
    const now = performance.now();
    const pause = new Promise((resolve) => setTimeout(resolve, FRAME_MS));
    if (video.readyState >= video.HAVE_CURRENT_DATA) {
      const { view } = await ask(`frame?run=${mine.id}&ms=${Math.round(now)}`, takeFrame());
      if (run !== mine) return;
      show(view);
      performance.measure("frame", { start: now }); // For benchmarks/try_page.py.
      performance.clearMeasures("frame");
    } else if (now - started > NO_PICTURE_MS) {
      return giveUp(LOST);
    }
    await pause;
  }
}

function takeFrame() {
  if (frame.width !== video.videoWidth || frame.height !== video.videoHeight) {
    Object.assign(frame, { width: video.videoWidth, height: video.videoHeight });
  }
  frame.getContext("2d", { alpha: false, willReadFrequently: true }).drawImage(video, 0, 0);
  // Not toBlob, which waits until the browser is idle.
  return jpegOf(frame.toDataURL("image/jpeg", JPEG_QUALITY).split(",")[1]);
}

async function listCameras(chosen = choice.value) {
  const devices = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
  const cameras = devices.filter(({ kind, deviceId }) => kind === "videoinput" && deviceId);
  choice.replaceChildren(
    ...cameras.map(({ label, deviceId }, n) => new Option(label || `Camera ${n + 1}`, deviceId, false, deviceId === chosen)),
  );
  choice.hidden = cameras.length < 2;
}

power.addEventListener("click", () => (run ? stop() : start()));
choice.addEventListener("change", start);
navigator.mediaDevices?.addEventListener("devicechange", () => listCameras());

document.addEventListener("visibilitychange", () => {
  if (document.hidden) {
    if (!run) return;
    stop();
    resumes = true;
  } else if (resumes) {
    start();
  }
});
addEventListener("pagehide", () => {
  stop();
  fetch(root.dataset.url, { method: "DELETE", keepalive: true, redirect: "manual" }).catch(() => {});
});

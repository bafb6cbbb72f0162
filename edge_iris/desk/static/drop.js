// Takes files and whole folders, dropped or chosen, and sends each with its path in the folder.

import { send, showProblem } from "./forms.js";

const maxFiles = Number(document.body.dataset.maxFiles);
const zone = document.querySelector(".drop");

function wanted(name) {
  return zone.dataset.only.split(" ").some((ending) => name.toLowerCase().endsWith(ending));
}

async function collect(entry, found) {
  if (found.length > maxFiles) return;
  if (entry.isFile) {
    if (!wanted(entry.name)) return;
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    found.push([entry.fullPath.slice(1), file]);
    return;
  }
  const reader = entry.createReader();
  for (;;) {
    // A reader hands over at most a hundred entries at a time.
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return;
    for (const child of batch) await collect(child, found);
  }
}

async function dropped(transfer) {
  // The browser empties the transfer at the first await.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const pairs = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = [];
  for (const [entry, file] of pairs) {
    if (entry) await collect(entry, found);
    else found.push([file.name, file]);
  }
  return found;
}

async function upload(files) {
  const form = zone.closest("form");
  if (form.ariaBusy) return;
  if (!files.length) return showProblem(form, "That holds none of the files that go here.");
  // A page that sends its files in its own way cancels this.
  if (!form.dispatchEvent(new CustomEvent("files", { detail: files, cancelable: true }))) return;
  const data = new FormData(form);
  data.delete("files");
  for (const [path, file] of files) data.append("files", file, path);
  await send(form, data);
}

zone?.addEventListener("change", ({ target }) => {
  const files = [...target.files].map((file) => [file.webkitRelativePath || file.name, file]);
  target.value = "";
  upload(files.filter(([path]) => wanted(path)));
});

// The whole window takes the drop: a near miss would open the image, and put it in the history.
addEventListener("dragover", (event) => {
  if (event.target.matches('input[type="file"]:not(.unseen)')) return;
  event.preventDefault();
  zone?.classList.add("over");
});
addEventListener("dragleave", () => zone?.classList.remove("over"));
addEventListener("drop", async (event) => {
  if (event.target.matches('input[type="file"]:not(.unseen)')) return;
  event.preventDefault();
  if (!zone) return;
  zone.classList.remove("over");
  try {
    await upload(await dropped(event.dataTransfer));
  } catch (error) {
    showProblem(zone.closest("form"), `The files could not be read: ${error.message}`);
  }
});

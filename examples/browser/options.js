// The options page, where the user edits the blocklist.
import { loadBlocklist, parseEntry, SEED } from "./blocklist.js";

const field = /** @type {HTMLTextAreaElement} */ (document.querySelector("#blocklist"));
const status = /** @type {HTMLElement} */ (document.querySelector("[role=status]"));

/** @param {string[]} lines */
async function save(lines) {
  const entries = new Set();
  for (const [index, line] of lines.entries()) {
    if (line.trim() === "") continue;
    const entry = parseEntry(line.trim());
    if (!entry) {
      status.textContent = `Not saved: line ${index + 1}, "${line}", is not a site.`;
      return;
    }
    entries.add(entry);
  }
  await chrome.storage.local.set({ blocklist: [...entries] });
  field.value = [...entries].join("\n");
  status.textContent = "Saved.";
}

field.addEventListener("input", () => (status.textContent = "Not saved yet."));
document.querySelector("#save")?.addEventListener("click", () => save(field.value.split("\n")));
document.querySelector("#seed")?.addEventListener("click", () => save([...field.value.split("\n"), ...SEED]));
field.value = (await loadBlocklist()).join("\n");

// The Look view's ways in: choosing, taking, dropping and pasting files.
import { byId } from "./dom.js";
import { readFiles } from "./look/queue.js";

function take(files) {
  if (!files.length) return;
  location.hash = "#look";
  readFiles([...files]);
}

for (const [button, input] of [["choose", "files"], ["take", "camera"]].map((ids) => ids.map(byId))) {
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    take(input.files);
    input.value = "";
  });
}
// Only a phone or a tablet opens its camera for that input.
byId("take").hidden = !matchMedia("(any-pointer: coarse)").matches;

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") take(event.dataTransfer.files);
  });
}
addEventListener("paste", ({ clipboardData }) => take(clipboardData.files));

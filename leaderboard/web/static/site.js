// Every page works without this script. It adds live refresh, drag-and-drop and copying.

const REFRESH_MILLISECONDS = 5000;
const PATIENCE_MILLISECONDS = 30000;

async function refreshBoard() {
  const shown = document.getElementById("live");
  if (document.hidden) return;
  const response = await fetch(location.href, {
    headers: { "X-Shown-Revision": shown.dataset.revision },
    signal: AbortSignal.timeout(PATIENCE_MILLISECONDS),
  });
  // A redirect leads to the sign-in page.
  shown.classList.toggle("stale", !response.ok || response.redirected);
  if (response.status !== 200) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("live");
  if (!fresh) return;
  const before = shown.querySelector(".scrolls");
  const [hadFocus, left] = [before === document.activeElement, before?.scrollLeft];
  shown.replaceWith(fresh);
  const after = fresh.querySelector(".scrolls");
  after?.scrollTo({ left });
  if (hadFocus) after?.focus({ preventScroll: true });
}

// One request at a time, so that a busy server is not asked more and more.
async function keepBoardFresh() {
  await refreshBoard().catch(() => document.getElementById("live").classList.add("stale"));
  setTimeout(keepBoardFresh, REFRESH_MILLISECONDS);
}

if (document.getElementById("live")) setTimeout(keepBoardFresh, REFRESH_MILLISECONDS);

for (const zone of document.querySelectorAll(".drop")) {
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("hovering");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("hovering"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("hovering");
    const [input, files] = [zone.querySelector("input"), event.dataTransfer.files];
    if (files.length > 1 && !input.multiple) alert("Drop one file at a time.");
    else if (files.length) input.files = files;
  });
}

// Browsers offer the clipboard only over HTTPS. Without it, one click selects the text.
for (const button of navigator.clipboard ? document.querySelectorAll("[data-copies]") : []) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copies).textContent);
    button.textContent = "Copied";
  });
}

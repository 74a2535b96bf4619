// Every page works without this script. It adds live refresh, drag-and-drop and copying.

const REFRESH_MILLISECONDS = 5000;

async function refreshBoard() {
  const shown = document.getElementById("live");
  if (document.hidden) return;
  const response = await fetch(location.href, {
    headers: { "X-Shown-Revision": shown.dataset.revision },
  });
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

if (document.getElementById("live")) {
  // A failed refresh leaves the last board up, and the next one tries again.
  setInterval(() => refreshBoard().catch(() => {}), REFRESH_MILLISECONDS);
}

for (const zone of document.querySelectorAll(".drop")) {
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("hovering");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("hovering"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("hovering");
    zone.querySelector("input").files = event.dataTransfer.files;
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

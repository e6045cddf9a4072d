// This is not a module, so that it runs before the first paint.
try {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
} catch {
  // With storage switched off, the system's theme applies.
}

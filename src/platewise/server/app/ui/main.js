// Imported late, so that a browser that cannot run the app says why instead of showing a dead page.

import("./app.js").catch((error) => {
  document.body.dataset.mode = "broken";
  const textContent = `The app cannot start: ${error.message}. It needs a current browser that lets it store data.`;
  Object.assign(document.getElementById("scan-problem"), { hidden: false, textContent });
});

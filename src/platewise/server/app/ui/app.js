import { startCourier } from "./courier.js";
import { startEntries } from "./entries.js";
import { keepOffline } from "./offline.js";
import { startPages } from "./pages.js";
import { startScan } from "./scan.js";

startPages();
const loading = startScan();
await startEntries();
startCourier();
// Only now, so that the service worker finds the large files in the browser's cache instead of fetching them again.
loading.then(keepOffline);

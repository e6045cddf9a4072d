import { fill } from "./dom.js";
import { notice } from "./parts.js";

const token = new URLSearchParams(location.search).get("token") ?? "";
const GONE = "Start it again with `advval studio`, and open the new address that it prints.";

export const get = (path, signal) => request(path, { signal });
export const post = (path, data = {}) =>
  request(path, { method: "POST", body: JSON.stringify(data) });

/** Call the API. A refusal rejects with an Error that also has the fields of the server's answer. */
async function request(path, options) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  let response;
  try {
    response = await fetch(`/api/${path}`, { ...options, headers });
  } catch (error) {
    if (error.name === "AbortError") throw error;
  }
  showReachable(Boolean(response) && response.status !== 403);
  if (!response) throw new Error(`The studio does not answer. ${GONE}`);
  if (response.ok) return response.json();
  const fallback = { error: `The studio failed (${response.status}). See its terminal.` };
  const data = await response.json().catch(() => fallback);
  throw Object.assign(new Error(data.error), data);
}

/** Pass on every message of a run, from its first. A broken connection resumes where it was. */
export function follow(id, signal, onMessage, onLost) {
  const address = `/api/runs/${encodeURIComponent(id)}/events?${new URLSearchParams({ token })}`;
  const stream = new EventSource(address);
  signal.addEventListener("abort", () => stream.close());
  stream.onerror = () => stream.readyState === EventSource.CLOSED && onLost();
  stream.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "ended") stream.close();
    onMessage(message);
  };
}

/** Run `work` now and then, while the page is in view. */
export function every(seconds, signal, work) {
  const timer = setInterval(() => document.hidden || work(), seconds * 1000);
  signal?.addEventListener("abort", () => clearInterval(timer));
}

function showReachable(isReachable) {
  const banner = document.getElementById("offline");
  if (isReachable) fill(banner);
  else if (!banner.firstChild) fill(banner, notice("bad", "The studio has stopped", GONE));
}

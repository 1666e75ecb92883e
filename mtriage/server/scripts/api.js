// Calls to the server.

/** Tells this results folder from others that are served at the same address. */
export const ARCHIVE = document.querySelector("[data-archive]")?.getAttribute("data-archive") ?? "";
export const RETRY_MILLISECONDS = 2000;

export class Failure extends Error {
  /** @param {string} message @param {number} status It is 0 if no answer came. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Whether the server has said no for good, so that asking again is useless. @param {unknown} error */
export const isRefusal = (error) => error instanceof Failure && [404, 409, 413, 422].includes(error.status);

/** @param {string} path @param {object} query */
export const urlOf = (path, query) =>
  `/api/${path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined))}`;

/** @param {string} path @param {object} query @param {string} method @param {object} [body] @returns {Promise<any>} */
export async function ask(path, query = {}, method = "GET", body = undefined) {
  const sent = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(urlOf(path, query), {
    method,
    body: sent,
    headers: { "mtriage-archive": ARCHIVE },
  }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (!response || (response.ok && !answer)) throw new Failure("The server cannot be reached.", 0);
  if (!response.ok) throw new Failure(`The server says: ${answer?.error ?? response.statusText}.`, response.status);
  return answer;
}

/** Browsers give `crypto.randomUUID` only over TLS. */
export const newKey = () => [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

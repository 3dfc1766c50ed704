// The JSON API of docs/api.md.

export const session = {};

export const mayAct = () => session.role === "operator";

export const inRoom = () => session.kind === "room";

export const sleep = ms => new Promise(done => setTimeout(done, ms));

export async function request(method, path, body, patience = 120000) {
  const headers = {"Content-Type": "application/json", "X-CSRF-Token": session.csrf ?? ""};
  const signal = AbortSignal.timeout(patience);
  const response = await fetch(`/api/${path}`, {method, headers, signal, body: JSON.stringify(body)}).catch(
    () => {
      throw new Error("no answer: check the connection, and whether it was done");
    },
  );
  if (response.ok) return response;
  const {error} = await response.json().catch(() => ({error: `the server answered ${response.status}`}));
  throw Object.assign(new Error(error), {status: response.status});
}

export async function api(...parts) {
  const response = await request(...parts);
  return response.status === 204 ? null : response.json();
}

export const query = values => new URLSearchParams(Object.entries(values).filter(([, value]) => value));

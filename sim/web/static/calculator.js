// Asks the server about the form's state, and shows what it sends. Every number comes from there.

import { byId, fill, mark, start, state } from "./form.js";

const BUSY = 429; // the status of a request that may be sent again
const RETRY_MS = 500;
const REST_MS = 250; // without a change, before the slower answers are asked for
const phone = matchMedia("(max-width: 34rem), (max-height: 30rem)"); // held either way
const sleep = (ms) => new Promise((resume) => setTimeout(resume, ms));

// One for each state. Aborting it closes its requests, and the server then stops their work.
let current = new AbortController();
let simulated = null; // the one whose simulation is on the screen
let asking = false;

async function post(route, signal) {
  const query = phone.matches ? `${route.includes("?") ? "&" : "?"}narrow` : "";
  const response = await fetch(route + query, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(state),
    signal,
  }).catch(() => null);
  if (response?.ok) return response;
  if (!response) throw { down: true };
  const refusal = await response.json().catch(() => ({ errors: [{ message: response.statusText }] }));
  throw { ...refusal, busy: response.status === BUSY };
}

async function postUntilTaken(route, signal) {
  for (;;) {
    try {
      return await post(route, signal);
    } catch (refusal) {
      if (!refusal.busy) throw refusal;
      await sleep(RETRY_MS);
    }
  }
}

function announce(headline, first, button) {
  byId("headline").textContent = headline;
  byId("first").textContent = first;
  for (const id of ["to-error", "retry"]) byId(id).hidden = id !== button;
}

function showRefusal(refusal) {
  if (!refusal.errors) {
    mark([]);
    announce("The server does not answer.", "Is goodput-sim serve still running?", "retry");
    return;
  }
  mark(refusal.errors);
  if (refusal.fields) fill(refusal);
  const count = refusal.errors.length;
  const [{ field, message }] = refusal.errors;
  const headline = field ? `${count} field${count > 1 ? "s" : ""} to mend` : "No answer";
  announce(headline, message, "to-error");
}

function showPart(name, html, isStale) {
  byId(name).innerHTML = html;
  byId(name).classList.toggle("stale", isStale);
}

function show(answer, of) {
  for (const [name, html] of Object.entries(answer.parts)) showPart(name, html, of !== current);
  if (!answer.has_forecast) showPart("forecast", "", false);
  byId("headline").textContent = answer.title;
  if (of !== current) return; // the fields have moved on since
  mark([]);
  fill(answer);
}

// One quick question is in flight at a time, and the newest state follows it, so a drag builds no queue.
async function refresh() {
  if (asking) return;
  asking = true;
  const of = current;
  let again = false;
  try {
    const answer = await (await post("answer?hurry")).json();
    if (simulated !== current) show(answer, of);
    announce(byId("headline").textContent, "Working out what to fix first…");
    follow(answer, of);
  } catch (refusal) {
    again = refusal.busy;
    if (again) {
      announce("Waiting for the server, which is busy", "");
      await sleep(RETRY_MS);
    } else if (of === current) showRefusal(refusal);
  }
  asking = false;
  if (again || of !== current) refresh();
}

// Once the form is at rest: the refined answer with its levers, the forecast, and then the plan.
async function follow(answer, of) {
  await sleep(REST_MS);
  if (of !== current) return;
  showNote("plan", "Working out the decision and the roadmap…");
  let lacksForecast = answer.has_forecast;
  if (lacksForecast && !byId("forecast").querySelector(".cards")) showNote("forecast", "Working it out…");
  try {
    answer = await (await postUntilTaken("answer", of.signal)).json();
    if (of === current && simulated !== of) show(answer, of);
    if (lacksForecast) {
      const forecast = await (await postUntilTaken("forecast", of.signal)).json();
      if (of !== current) return;
      showPart("forecast", forecast.html, false);
      lacksForecast = false;
    }
    const plan = await (await postUntilTaken("plan", of.signal)).json();
    if (of !== current) return;
    showPart("plan", plan.html, false);
    if (byId("to-error").hidden) byId("first").textContent = plan.first ?? answer.first;
  } catch (refusal) {
    if (of !== current) return;
    const why = refusal.errors?.[0].message ?? "";
    if (lacksForecast) showNote("forecast", `There is no forecast. ${why}`);
    showNote("plan", `There is no decision or roadmap. ${why}`);
    if (refusal.errors) byId("first").textContent = answer.first;
    else showRefusal(refusal);
  }
}

function showNote(name, text) {
  showPart(name, '<p class="note"></p>', false);
  byId(name).firstChild.textContent = text;
}

function changed() {
  current.abort();
  current = new AbortController();
  for (const part of document.querySelectorAll(".part")) part.classList.add("stale");
  refresh();
}

async function simulate(of) {
  const answer = await (await postUntilTaken("simulate", of.signal)).json();
  if (of !== current) return;
  show(answer, of);
  simulated = of;
}

// A new width changes only the chart, so the rest stays, and the work on it goes on.
async function redraw(of) {
  const route = () => (simulated === of ? "simulate" : "answer");
  const [asked, narrow] = [route(), phone.matches];
  const { chart } = (await (await postUntilTaken(asked, of.signal)).json()).parts;
  const isWanted = of === current && asked === route() && narrow === phone.matches;
  if (chart && isWanted) showPart("chart", chart, false);
}

// A download is of the state at its click, and goes on through later changes.
async function download(name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await post(name)).blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

function onClick(button, work) {
  button.addEventListener("click", async () => {
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    const of = current;
    try {
      await work(of);
      if (!byId("retry").hidden) refresh(); // the server is back
    } catch (refusal) {
      const answerStands = refusal.errors && !refusal.errors[0].field;
      if (of === current && answerStands) mark(refusal.errors);
      else if (of === current) showRefusal(refusal);
    }
    button.ariaBusy = "false";
  });
}

onClick(byId("simulate"), async (of) => {
  await simulate(of);
  if (of === current) byId("answer").scrollIntoView({ block: "start" });
});
for (const button of document.querySelectorAll("[data-download]")) {
  onClick(button, () => download(button.dataset.download));
}
byId("retry").addEventListener("click", changed);
byId("to-error").addEventListener("click", () => {
  const place = document.querySelector("[aria-invalid]") ?? byId("general-error");
  place.focus({ preventScroll: true });
  place.scrollIntoView({ block: "center" });
});
phone.addEventListener("change", () => redraw(current).catch(() => {})); // the old chart still holds
start(changed);

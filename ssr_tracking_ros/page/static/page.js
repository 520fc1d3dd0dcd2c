// The operator's page: it joins the link, the picture and the list, and says how fresh they are.

import { connect } from "./link.js";
import { createStage, paint } from "./stage.js";
import { createList, setText } from "./targets.js";

const STALE_SECONDS = 1;
const REPLY_MS = { success: 2500, refusal: 8000 };
const LINK_TROUBLE = {
  down: ["error", "Reconnecting", "No connection. Trying again…"],
  expired: ["error", "Expired", "This address has expired. Open the one that was printed last."],
  finished: ["ok", "Finished", "Finished. You can close this page."],
};
const LEVELS = { warn: "Warning", error: "Error" };

const $ = (id) => document.getElementById(id);
const seconds = () => performance.now() / 1000;
const sentence = (text) => text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
const press = matchMedia("(pointer: coarse)").matches ? "Tap" : "Click";

let state = null;
let link = "opening";
let correcting = null; // the id that the next gesture is for
let taken = null; // when the newest picture was, on this page's clock
let arrivals = []; // of the recent pictures
let pressedOn = []; // the targets when the picture stood still
let health = "";
let replyTimer;

const transmit = connect({
  onUpdate,
  onStatus(status) {
    link = status;
    if (link !== "open") stage.cancel();
    render();
  },
  wish: () => ({ responses: $("maps").open }),
});
const stage = createStage($("picture"), $("mark"), { onPress, onRelease });
const onCorrect = (id) => correct(id === correcting ? null : id);
const renderList = createList($("targets"), $("row"), { send, onCorrect });

function send(message) {
  if (!transmit(message)) say("There is no connection, so nothing was sent.", "error");
}

function say(text, tone) {
  clearTimeout(replyTimer);
  setText($("reply"), sentence(text));
  $("reply").dataset.tone = tone ?? "";
  [$("reply").hidden, $("hint").hidden] = [!text, Boolean(text)];
  if (text) replyTimer = setTimeout(say, tone === "error" ? REPLY_MS.refusal : REPLY_MS.success, "");
}

function correct(id) {
  correcting = id;
  say("");
  render();
}

function onUpdate(update) {
  state = update;
  const { picture, responses } = update.images;
  if (update.picture) taken = seconds() - update.picture.age;
  if (picture) {
    stage.show(picture, update.picture.stamp);
    arrivals.push(seconds());
  }
  if (responses) paint($("responses"), responses);
  for (const { action, success, message } of update.replies) {
    if (success && action === "correct") correcting = null;
    if (action !== "hold") say(message, success ? "ok" : "error");
  }
  if (!update.targets.some(({ id }) => id === correcting)) correcting = null;
  render();
}

function onPress(stamp) {
  if (link !== "open") return false;
  pressedOn = state.targets;
  if (state.live) send({ action: "hold", stamp });
  return true;
}

function onRelease(stamp, box) {
  const [x, y, width, height] = box;
  const isUnder = ({ status, box: [left, top, w, h] }) =>
    ["TRACKING", ""].includes(status) && left <= x && x <= left + w && top <= y && y <= top + h;
  const isForKnown = correcting !== null || pressedOn.some(({ id }) => id === state.next_id);
  const under = !width && !height && !isForKnown && pressedOn.find(isUnder);
  if (under) return say(`That is target “${under.id}”. To start another inside it, drag a box.`, "warn");
  say("Working…");
  send(correcting === null ? { action: "start", stamp, box } : { action: "correct", id: correcting, stamp, box });
}

function hint() {
  const { next_id: id, corrects, targets } = state;
  if (correcting !== null) return `${press} or drag where “${correcting}” really is.`;
  if (!id) return `${press} an object to track it, or drag a box round it.`;
  const verb = !targets.some((target) => target.id === id) ? "start" : corrects ? "correct" : "replace";
  return `${press} or drag to ${verb} “${id}”.`;
}

// The tone, the word in the header, and the notice over the picture.
function freshness() {
  const now = seconds();
  arrivals = arrivals.filter((time) => time > now - 2);
  if (link in LINK_TROUBLE) return LINK_TROUBLE[link];
  if (!state) return ["", "Connecting", ""];
  if (taken === null) return ["warn", "No picture", "Waiting for a picture…"];
  if (!state.live) return ["", "Still", ""];
  if (now - taken > STALE_SECONDS) return ["warn", "Stale", `This picture is ${Math.round(now - taken)} s old.`];
  if (stage.isHeld()) return ["", "Held", ""];
  const rate = (arrivals.length - 1) / (arrivals.at(-1) - arrivals[0]);
  return ["ok", rate > 0 ? `Live · ${rate.toFixed(0)} fps` : "Live", ""];
}

function renderHealth() {
  const { level, messages, values } = state.health;
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  $("problems").replaceChildren(...messages.map((message) => element("li", sentence(message))));
  const pairs = Object.entries(values).map(([key, value]) => [element("dt", key), element("dd", value)]);
  $("values").replaceChildren(...pairs.flat());
  $("problems").dataset.tone = $("level").dataset.tone = level;
  Object.assign($("level"), { textContent: LEVELS[level], hidden: level === "ok" });
}

function render() {
  const [tone, word, notice] = freshness();
  const isOpen = link === "open";
  $("link").dataset.tone = $("notice").dataset.tone = tone;
  setText($("link"), word);
  setText($("notice"), notice);
  $("notice").hidden = !notice;
  for (const id of ["stage", "targets"]) $(id).classList.toggle("stale", Boolean(notice));
  if (!state) return;

  document.body.dataset.kind = state.live ? "live" : "still";
  setText($("title"), state.title);
  setText(document.querySelector("title"), `${state.title} · ssr-tracking`);
  setText($("hint"), isOpen && taken !== null ? hint() : "");
  setText($("count"), String(state.targets.length || ""));
  $("leave").hidden = correcting === null;
  $("empty").hidden = state.targets.length > 0;
  $("accept").disabled = !isOpen || !state.targets.length;
  $("cancel").disabled = $("quit").disabled = !isOpen;
  renderList(state, correcting, isOpen);
  if (state.health && health !== (health = JSON.stringify(state.health))) renderHealth();
}

$("level").onclick = () => $("problems").scrollIntoView({ behavior: "smooth", block: "end" });
$("leave").onclick = () => correct(null);
$("accept").onclick = () => send({ action: "finish" });
$("cancel").onclick = () => send({ action: "cancel" });
$("quit").onclick = () => confirm("Stop serving this page? The node goes on tracking.") && send({ action: "finish" });
addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    stage.cancel();
    correct(null);
  }
  if (event.key === "Enter" && event.target === document.body && state && !state.live) $("accept").click();
});
setInterval(render, 250);

// Times the keys pressed in the check-in box, and nowhere else.

const card = document.getElementById("check-in");
const form = card.querySelector("form");
const box = document.getElementById("box");
const passage = document.getElementById("passage");
const result = document.getElementById("result");
const progress = card.querySelector("progress");
const words = passage.textContent.split(" ");
const needed = Number(card.dataset.patterns);

let keys = [];
const held = new Map();

function say(tone, text) {
  result.className = `banner ${tone}`;
  result.textContent = text;
  result.hidden = false;
}

function highlight() {
  const typed = box.value.trimStart().toLowerCase().split(/\s+/).slice(0, -1);
  passage.replaceChildren(...words.flatMap((word, i) => {
    const span = document.createElement("span");
    span.textContent = word;
    if (i < typed.length) span.className = typed[i] === word.toLowerCase() ? "typed" : "slipped";
    return [span, " "];
  }));
}

function restart() {
  box.value = "";
  keys = [];
  held.clear();
  highlight();
  box.focus();
}

// The console checks this too, but a password typed here by mistake should not even be sent.
function resemblesPassage() {
  const known = new Set(words.map((word) => word.toLowerCase()));
  const typed = box.value.trim().toLowerCase().split(/\s+/);
  return typed.filter((word) => known.has(word)).length >= 0.6 * Math.max(words.length, typed.length);
}

function show({ outcome, patterns }) {
  if (outcome === "mismatch") return say("warn", "That did not match your registration. Try again in your usual way, or see your proctor.");
  if (outcome === "replay") return say("bad", "That was an exact copy of an earlier typing, so it was refused.");
  if (progress) progress.value = patterns;
  if (outcome === "pattern" && patterns < needed) return say("good", `${patterns} of ${needed} done. Once more, please.`);
  form.hidden = true;
  say("good", outcome === "verified" ? "Welcome. You are checked in." : "You are registered. At the exam, come back here and type it once.");
}

box.addEventListener("keydown", (event) => {
  if (event.key === "Enter") {
    event.preventDefault();
    if (box.value) form.requestSubmit();
  } else if (event.isTrusted && !event.metaKey && (event.key.length === 1 || event.key === "Backspace" || event.key === "Dead")) {
    if (event.repeat) return event.preventDefault();
    const key = { code: event.code, char: event.key.length === 1 ? event.key : "", down: event.timeStamp };
    keys.push(key);
    held.set(event.code, key);
  }
});

box.addEventListener("keyup", (event) => {
  const key = held.get(event.code);
  if (key) key.up = event.timeStamp;
  held.delete(event.code);
});

box.addEventListener("beforeinput", (event) => {
  if (/^insertFrom(Paste|Drop|Yank)/.test(event.inputType)) {
    event.preventDefault();
    say("warn", "Pasting is not accepted. Please type the passage.");
  }
});

box.addEventListener("input", () => (box.value ? highlight() : restart()));
form.addEventListener("reset", restart);

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!resemblesPassage()) return say("warn", "That is not the whole passage yet, so nothing was sent.");
  const typing = { keys: keys.filter((key) => key.up !== undefined) };
  restart();
  try {
    const response = await fetch("/api/v1/me/check-in", { method: "POST", body: JSON.stringify(typing) });
    if (response.status === 401) return location.assign("/student");
    const reply = await response.json();
    if (response.ok) show(reply);
    else say("warn", reply.error);
  } catch {
    say("bad", "The console did not answer. Check your connection, and type the passage again.");
  }
});

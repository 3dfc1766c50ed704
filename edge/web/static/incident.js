// One incident as a card: where, when, why, the evidence, and what can be done about it.

import {api, mayAct, session} from "./api.js";
import {button, dialog, el, pairs, redraw, sentence, toast} from "./dom.js";
import {eraseArea, outline, overlay} from "./shapes.js";
import {direction, icon, named, place, shown, standing, when} from "./words.js";

const reset = ({id}, false_alarm) => api("POST", `incidents/${id}/reset`, {false_alarm});

async function offerMask(incident, changed) {
  const mask = session.kind === "unit" && (await api("GET", `incidents/${incident.id}/proposed-mask`));
  const marked = incident.false_alarm;
  const settle = async (close, withMask) => {
    // The mask comes first, or whatever looks like flame would alarm again straight after the reset.
    if (withMask) await api("POST", "areas/mask", mask);
    close();
    if (withMask)
      toast(`The mask “${mask.name}” is in place.`, {
        action: button("Undo", () => eraseArea("mask", mask.name, mask.camera)),
      });
    if (!marked) await reset(incident, true);
    changed();
  };
  const {wide} = incident.media;
  dialog(marked ? "Mask this place?" : "Is this a false alarm?", close => [
    wide &&
      el(
        "div",
        {class: "picture"},
        el("img", {src: wide, alt: "Wide picture"}),
        mask && overlay(outline("mask", mask)),
      ),
    el(
      "p",
      {},
      marked ? "" : "Marking it false closes it, and the unit keeps its clip for training. ",
      mask
        ? "A mask stops new alarms inside the dashed box, from real fire too, until the flame outgrows it. You can undo it."
        : "To stop it coming back, open it in that unit's own History and mask the place.",
    ),
    el(
      "div",
      {class: "actions"},
      button("Cancel", close),
      !marked && button("Mark false", () => settle(close, false)),
      mask && button(marked ? "Add the mask" : "Mark false and mask", () => settle(close, true)),
    ),
  ]);
}

function actions(incident, changed) {
  const {id, state, alarmed, false_alarm} = incident,
    then = work => async () => (await work(), changed());
  return (
    mayAct() && [
      state === "alarm" &&
        button(
          "Acknowledge",
          then(() => api("POST", `incidents/${id}/acknowledge`)),
          {class: "primary"},
        ),
      state !== "closed" &&
        button(
          "Reset",
          then(() => reset(incident, false)),
        ),
      alarmed && !false_alarm && button("False alarm…", () => offerMask(incident, changed)),
      false_alarm &&
        session.kind === "unit" &&
        button("Mask this place…", () => offerMask(incident, changed)),
    ]
  );
}

function facts(incident) {
  const {number, state, opened, alarmed, burning} = incident,
    data = shown(incident);
  const reasons = [...new Set([data.cause, ...(data.reasons ?? [])])].filter(Boolean).join("; ");
  return [
    el("h2", {}, icon(alarmed ? "fire" : "suspect"), named(place(incident))),
    el(
      "p",
      {class: "standing"},
      standing(incident),
      state !== "closed" && !burning && ". Flame is no longer seen",
    ),
    pairs([
      ["When", `${when(alarmed ?? opened)}, incident ${number}`],
      ["Where", sentence(direction(data))],
      ["Why", sentence(reasons)],
      ["Zoom", data.zoom_verified === false && `It may show the wrong place: ${data.zoom_note}`],
    ]),
  ];
}

const EVIDENCE = {wide: "Wide picture, recorded", zoom: "Zoom picture, recorded", clip: "Clip, recorded"};

function evidence(name, media) {
  const src = media[name];
  const file =
    name === "clip"
      ? el("video", {
          src,
          poster: media.wide,
          controls: true,
          muted: true,
          playsinline: true,
          preload: "metadata",
        })
      : el("a", {href: src, target: "_blank"}, el("img", {src, alt: EVIDENCE[name], loading: "lazy"}));
  const missing = el("p", {class: "missing"}, name === "clip" ? "No clip" : `No ${name} picture`);
  return [src ? file : missing, el("figcaption", {}, EVIDENCE[name])];
}

export function incidentCard(changed = () => {}) {
  const text = el("div", {}),
    buttons = el("div", {class: "actions"});
  const names = session.kind === "unit" ? ["wide", "zoom", "clip"] : ["wide", "zoom"];
  const figures = names.map(name => el("figure", {class: name}));
  const element = el(
    "article",
    {},
    el("div", {class: "about"}, text, buttons),
    el("div", {class: "evidence"}, figures),
  );
  const current = {}; // for the buttons, which outlive many updates

  function update(incident) {
    Object.assign(current, incident);
    element.className = `incident ${incident.state}`;
    redraw(text, {...incident, media: null}, () => facts(incident));
    redraw(buttons, [incident.state, incident.false_alarm], () => actions(current, changed));
    names.forEach((name, at) =>
      redraw(figures[at], [incident.media[name]], () => evidence(name, incident.media)),
    );
  }

  return {element, update};
}

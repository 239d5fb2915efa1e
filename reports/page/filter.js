"use strict";
const byId = (id) => document.getElementById(id);
const controls = ["words", "outcome", "suite", "target"].map(byId);

const describe = (element, text) => ({
  element,
  text: text.toLowerCase(),
  results: element.dataset.is.trim().split(" ").map((word) => word.split(":")),
});

// The items are read once, when the first filter is set.
let failures, rules;
function read() {
  failures ??= [...document.querySelectorAll("#failures [data-is]")].map((e) => describe(e, e.firstElementChild.textContent));
  rules ??= [...document.querySelectorAll("#cases details")].map((element) => {
    const about = element.querySelector(".name").textContent;
    return { element, cases: [...element.querySelectorAll("[data-is]")].map((e) => describe(e, `${about} ${e.firstElementChild.textContent}`)) };
  });
}

function filter() {
  read();
  const [text, outcome, suite, target] = controls.map((control) => control.value);
  const words = text.toLowerCase().split(/\s+/);
  const show = (item) => {
    const wanted =
      (!suite || item.element.dataset.suite === suite) &&
      words.every((word) => item.text.includes(word)) &&
      item.results.some(([t, o]) => (!target || t === target) && (!outcome || o === outcome));
    item.element.hidden = !wanted;
    return wanted;
  };
  const shownFailures = failures.filter(show).length;
  const shownRules = rules.filter((rule) => !(rule.element.hidden = rule.cases.filter(show).length === 0)).length;
  const filtering = controls.some((control) => control.value);
  for (const group of document.querySelectorAll("#failures :is(section, article, .alike)")) {
    group.hidden = !group.querySelector("[data-is]:not([hidden])");
    if (group.matches(".alike")) group.open = filtering;
  }
  byId("shown").value = `${shownFailures} of ${failures.length} failures, ${shownRules} of ${rules.length} rules`;
}

// A link opens what it points at, even if a filter had hidden it.
function reveal(hash) {
  const element = byId(hash.slice(1));
  if (!(element instanceof HTMLDetailsElement)) return;
  if (element.hidden) {
    for (const control of controls) control.value = "";
    filter();
  }
  element.open = true;
  element.closest(".alike")?.setAttribute("open", "");
}

if (byId("filters")) {
  byId("filters").hidden = false;
  byId("filters").addEventListener("input", filter);
  addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
  reveal(location.hash);
}

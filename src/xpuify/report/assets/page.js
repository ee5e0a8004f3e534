"use strict";

// The project's text enters the page only as text nodes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const BATCH = 50; // Rows are made only as they are asked for, so the page is as quick with 50,000 findings as with 50.
const WORK = { by_hand: "by hand", automatic: "automatic", unchanged: "no change" };

function element(name, className, ...children) {
  const made = document.createElement(name);
  if (className) made.className = className;
  made.append(...children.flat().filter(Boolean));
  return made;
}

function button(className, label, onClick) {
  const made = element("button", className, label);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

const number = (count) => count.toLocaleString("en-US");
const tag = (tone, text = tone) => element("span", `tag ${tone}`, text);
const prose = (text) => text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? element("code", "", piece) : piece));

function grouped(findings, field) {
  const groups = new Map();
  for (const finding of findings) {
    if (!groups.has(finding[field])) groups.set(finding[field], []);
    groups.get(finding[field]).push(finding);
  }
  return groups;
}

// Appends one batch of `entries` to `list`, and after it a button for the next.
function fill(list, entries, make, from = 0) {
  const made = entries.slice(from, from + BATCH).map(make);
  list.append(...made);
  const left = entries.length - from - made.length;
  if (left > 0) {
    const more = button("more", `Show more (${number(left)} left)`, () => {
      more.remove();
      const [first] = fill(list, entries, make, from + BATCH);
      (first.querySelector("summary") ?? Object.assign(first, { tabIndex: -1 })).focus();
    });
    list.append(more);
  }
  return made;
}

function findingRow(finding, withRule) {
  const cell = finding.cell === null ? "" : ` (cell ${finding.cell})`;
  return element(
    "li",
    "",
    element("span", "place", `${finding.path}:${finding.line}${cell}`),
    withRule && element("span", "tag", finding.rule),
    tag(finding.risk),
    tag(finding.route),
    tag(finding.work, finding.handling),
    element("code", "snippet", finding.snippet || finding.subject),
    finding.note && element("span", "note", prose(finding.note)),
  );
}

function advice(rule) {
  const entries = [["On Intel", rule.why], ["Fix", rule.fix]];
  return element("dl", "", entries.flatMap(([term, text]) => [element("dt", "", term), element("dd", "", prose(text))]));
}

function groupCard(field, name, findings, open) {
  const rule = field === "rule" && data.rules[name];
  const title = rule ? [element("strong", "", prose(rule.title)), " ", element("span", "faint", name)] : element("strong", "", name);
  const work = grouped(findings, "work");
  const counts = Object.entries(WORK)
    .filter(([kind]) => work.has(kind))
    .map(([kind, label]) => tag(kind, `${number(work.get(kind).length)} ${label}`));
  const card = element("details", "card", element("summary", "", element("span", "title", title), counts));
  const fillOnce = () => {
    if (card.children.length > 1) return;
    const list = element("ul", "rows");
    card.append(rule ? advice(rule) : "", list);
    fill(list, findings, (finding) => findingRow(finding, !rule));
  };
  card.addEventListener("toggle", fillOnce);
  if (open) {
    fillOnce();
    card.open = true;
  }
  return card;
}

function setUpFindings(form) {
  const findings = data.rows.map((row) => {
    const finding = Object.fromEntries(data.columns.map((column, index) => [column, row[index]]));
    const { path, line, rule, subject, snippet, note } = finding;
    finding.text = `${path}:${line} ${rule} ${data.rules[rule].title} ${subject} ${snippet} ${note}`.toLowerCase();
    return finding;
  });
  const filters = [...form.querySelectorAll("[data-filter]")];

  function show() {
    const words = form.elements.text.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = filters.filter((filter) => filter.value).map((filter) => [filter.name, filter.value]);
    const shown = findings.filter(
      (finding) =>
        chosen.every(([field, value]) => String(finding[field]) === value) &&
        words.every((word) => finding.text.includes(word)),
    );
    for (const filter of filters) filter.classList.toggle("active", filter.value !== "");
    document.getElementById("count").textContent = `${number(shown.length)} of ${number(findings.length)} findings`;

    // What needs a person comes first, then what is most common.
    const field = form.elements.group.value;
    const groups = [...grouped(shown, field)]
      .map(([name, members]) => ({ name, members, byHand: members.filter((each) => each.work === "by_hand").length }))
      .sort((a, b) => b.byHand - a.byHand || b.members.length - a.members.length);
    const open = groups.length === 1 || shown.length <= 10;
    const list = document.getElementById("groups");
    list.replaceChildren();
    fill(list, groups, ({ name, members }) => groupCard(field, name, members, open));
  }

  function choose(values) {
    form.elements.text.value = "";
    for (const filter of filters) filter.value = values[filter.name] ?? "";
    show();
  }

  for (const filter of filters) {
    const counts = new Map([...grouped(findings, filter.name)].map(([value, members]) => [String(value), members.length]));
    for (const option of [...filter.options].slice(1)) {
      option.text += ` (${number(counts.get(option.value) ?? 0)})`;
      option.disabled = !counts.has(option.value);
    }
  }
  for (const bar of document.querySelectorAll("#effort button")) {
    if (bar.dataset.share) bar.style.width = `${100 * bar.dataset.share}%`;
    bar.addEventListener("click", () => {
      choose(bar.dataset);
      document.getElementById("findings").scrollIntoView();
      document.querySelector("#findings h2").focus();
    });
  }
  form.addEventListener("input", show);
  form.addEventListener("change", (event) => event.target.matches("select") && show());
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    choose({});
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.target.matches("input")) {
      event.preventDefault();
      form.elements.text.focus();
    }
  });
  show();
}

// `trail` holds the answers so far, each with the name of the question or outcome that it led to.
function showSelector(trail) {
  const node = data.selector[trail.at(-1)?.next ?? data.start];
  const go = (newTrail) => () => showSelector(newTrail).focus();
  const heading = element("h3", "", prose(node.text ?? node.title), node.route && tag(node.route));
  heading.tabIndex = -1;
  const body = node.answers
    ? node.answers.map(([answer, next]) => button("answer", prose(answer), go([...trail, { answer, next }])))
    : [
        element("p", "", prose(node.advice)),
        node.command && element("pre", "", node.command),
        node.skill && element("p", "faint small", `Intel's skill: ${node.skill}`),
        button("restart", "Start again", go([])),
      ];
  const steps = trail.map(({ answer }, index) => element("li", "", button("", `← ${answer}`, go(trail.slice(0, index)))));
  document.getElementById("trail").replaceChildren(...steps);
  document.getElementById("question").replaceChildren(heading, ...body.filter(Boolean));
  return heading;
}

const filtersForm = document.getElementById("filters");
if (filtersForm) setUpFindings(filtersForm);
showSelector([]);

// Without scripts, as in some attachment viewers, every list and agent stays unfolded and there is no filter.
const MOST_LINES = 6;

// Shows the start of a long list, with a button that counts the rest. Items that the filter hides do not count.
const shorten = (list) => {
  const items = [...list.children].filter((item) => !item.hidden);
  const rest = list.dataset.isWhole || items.length <= MOST_LINES + 1 ? 0 : items.length - MOST_LINES;
  items.forEach((item, position) => item.classList.toggle("beyond", rest > 0 && position >= MOST_LINES));
  if (list.nextElementSibling?.matches(".rest")) list.nextElementSibling.remove();
  if (rest === 0) return;
  const button = document.createElement("button");
  Object.assign(button, { type: "button", className: "rest", textContent: `Show ${rest} more` });
  button.addEventListener("click", () => {
    list.dataset.isWhole = "yes";
    shorten(list);
  });
  list.after(button);
};
document.querySelectorAll(".findings .places:not(:has(.source)), .named").forEach(shorten);

// "Arena.unity:41" must not find line 412.
const holds = (words, word) => words.includes(/:\d+$/.test(word) ? `${word} ` : word);

for (const section of document.querySelectorAll(".agents")) {
  const form = section.querySelector("form");
  const groups = [...section.querySelectorAll("tbody")].map((body) => ({
    body,
    agents: [...body.querySelectorAll(".members li")].map((item) => ({
      item,
      words: `${item.textContent} ${item.dataset.words} ${body.dataset.words}`.toLowerCase(),
    })),
  }));
  const total = groups.reduce((sum, group) => sum + group.agents.length, 0);

  const unfold = (body, open) => {
    body.querySelector(".more").hidden = !open;
    body.querySelector("button").setAttribute("aria-expanded", open);
  };

  // The text is matched against each agent, since the agents of one group differ in name and file.
  const filter = () => {
    const { text, status, backend } = form.elements;
    const words = text.value.toLowerCase().split(/\s+/);
    let shown = 0;
    for (const { body, agents } of groups) {
      const isChosen =
        ["", body.dataset.status].includes(status.value) &&
        ["", ...body.dataset.backends.split(" ")].includes(backend.value);
      for (const agent of agents) {
        agent.item.hidden = !(isChosen && words.every((word) => holds(agent.words, word)));
      }
      for (const members of body.querySelectorAll(".members")) {
        members.hidden = !members.querySelector("li:not([hidden])");
        shorten(members.querySelector(".places"));
      }
      const count = agents.filter((agent) => !agent.item.hidden).length;
      body.querySelector(".count").textContent = count < agents.length ? `${count} of ${agents.length}` : count;
      body.hidden = count === 0;
      shown += count;
    }
    form.querySelector("output").value = `${shown} of ${total} agents`;
  };

  groups.forEach(({ body }, position) => {
    unfold(body, position === 0 || (position < 3 && body.dataset.status === "failed"));
    body.querySelector(".agent").addEventListener("click", () => unfold(body, body.querySelector(".more").hidden));
  });
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
  filter();
  // After Back, a browser fills the form in again just after "pageshow", and sends no "input" event.
  addEventListener("pageshow", () => setTimeout(filter));
}

// A link from "Left to do" leads to findings that may be folded.
const unfoldTarget = (hash) => document.getElementById(hash.slice(1))?.closest("details")?.setAttribute("open", "");
for (const link of document.querySelectorAll(".to-do a")) {
  link.addEventListener("click", () => unfoldTarget(link.hash));
}
unfoldTarget(location.hash);

// Without scripts, as in some attachment viewers, every agent stays unfolded.
for (const section of document.querySelectorAll(".agents")) {
  const form = section.querySelector("form");
  const groups = [...section.querySelectorAll("tbody")];
  const agentsIn = (some) => some.reduce((sum, group) => sum + Number(group.dataset.count), 0);

  const unfold = (group, open) => {
    group.querySelector(".more").hidden = !open;
    group.querySelector("button").setAttribute("aria-expanded", open);
  };

  const filter = () => {
    const { text, status, backend } = form.elements;
    const words = text.value.toLowerCase().split(/\s+/);
    for (const group of groups) {
      const content = group.textContent.toLowerCase();
      group.hidden = !(
        words.every((word) => content.includes(word)) &&
        ["", group.dataset.status].includes(status.value) &&
        ["", ...group.dataset.backends.split(" ")].includes(backend.value)
      );
    }
    const shown = groups.filter((group) => !group.hidden);
    form.querySelector("output").value = `${agentsIn(shown)} of ${agentsIn(groups)} agents`;
  };

  groups.forEach((group, position) => {
    unfold(group, position === 0 || (position < 3 && group.dataset.status === "failed"));
    group.querySelector(".agent").addEventListener("click", () => unfold(group, group.querySelector(".more").hidden));
  });
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
  filter();
}

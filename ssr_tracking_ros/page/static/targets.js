// The list of targets. Rows outlive updates, so that a press or a half-typed name survives them.
// Whatever comes from the node is set as text, never as markup.

const TONES = { TRACKING: "ok", OCCLUDED: "warn", LOST: "error" };

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function createList(list, template, { send, onCorrect }) {
  const rows = new Map();

  function createRow(id) {
    const row = template.content.firstElementChild.cloneNode(true);
    const [name, input] = [row.querySelector(".id"), row.querySelector("input")];
    const edit = (isEditing) => ([name.hidden, input.hidden] = [isEditing, !isEditing]);
    name.textContent = name.title = id;
    row.querySelector(".follow").onclick = () => send({ action: "follow", id });
    row.querySelector(".correct").onclick = () => onCorrect(id);
    row.querySelector(".remove").onclick = () => send({ action: "remove", id });
    row.querySelector(".rename").onclick = () => {
      edit(true);
      input.value = id;
      input.focus();
      input.select();
    };
    input.onkeydown = (event) => {
      if (event.key === "Escape") input.value = id;
      if (["Enter", "Escape"].includes(event.key) && !event.isComposing) input.blur();
    };
    input.onblur = () => {
      const wanted = input.value.trim();
      edit(false);
      if (wanted && input.value !== id && wanted !== id) send({ action: "rename", id, new_id: wanted });
    };
    return row;
  }

  return function render({ targets, followed }, correcting, isOpen) {
    for (const [id, row] of rows) {
      if (!targets.some((target) => target.id === id)) {
        row.querySelector("input").onblur = null;
        row.remove();
        rows.delete(id);
      }
    }
    targets.forEach(({ id, colour: [blue, green, red], status, detail }, place) => {
      if (!rows.has(id)) rows.set(id, createRow(id));
      const row = rows.get(id);
      if (list.children[place] !== row) list.insertBefore(row, list.children[place] ?? null);
      row.style.setProperty("--colour", `rgb(${red}, ${green}, ${blue})`);
      Object.assign(row.dataset, { status, tone: TONES[status] ?? "" });
      setText(row.querySelector(".status"), status);
      setText(row.querySelector(".detail"), detail);
      setText(row.querySelector(".follow"), id === followed ? "Followed" : "Follow");
      row.querySelector(".follow").setAttribute("aria-pressed", id === followed);
      row.querySelector(".correct").setAttribute("aria-pressed", id === correcting);
      for (const button of row.querySelectorAll("button")) button.disabled = !isOpen;
    });
  };
}

// A job's progress, and the steps of a presentation.
"use strict";

for (const form of document.querySelectorAll("[data-job]")) {
  const [status, bar] = [form.querySelector("[role=status]"), form.querySelector("progress")];
  let timer = null;
  const poll = async () => {
    const answer = await fetch(`${form.dataset.job}/progress`).catch(() => null);
    if (!answer) return (status.textContent = "Studio has stopped.");
    const { state, done, total } = answer.ok ? await answer.json() : { state: "forgotten" };
    if (timer === false) return;
    if (state !== "waiting" && state !== "running") {
      status.textContent = state;
      Object.assign(bar, { max: 1, value: 1 });
      return state === "done" ? location.reload() : location.replace(form.dataset.job);
    }
    if (total) Object.assign(bar, { max: total, value: done });
    status.textContent = state === "waiting" ? "waiting for its turn" : total ? `${done} of ${total} paired days` : "";
    timer = setTimeout(poll, 250);
  };
  form.addEventListener("submit", () => {
    clearTimeout(timer);
    timer = false;
  });
  poll();
}

for (const slides of document.querySelectorAll("[data-slides]")) {
  const steps = [...slides.querySelectorAll("[name=step]")];
  const move = (by) => steps[steps.findIndex((step) => step.checked) + by]?.click();
  for (const button of slides.querySelectorAll("[data-step]")) button.addEventListener("click", () => move(+button.dataset.step));
  addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1 }[event.key];
    if (!by || event.altKey || event.target.closest("input, select, canvas, [role=region]")) return;
    event.preventDefault();
    move(by);
  });
}

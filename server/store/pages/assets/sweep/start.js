// Scripts are joined by name, and this one comes last.
{
  const data = JSON.parse(document.getElementById("data").textContent);
  const main = document.querySelector("main");
  const sweep = readSweep(data);
  document.title = `${data.name} · Hannan`;
  fill(main, {}, sweepHeading(sweep));
  const views = [
    data.over_rounds?.curves.length > 0 && ["curves over rounds", (node) => new StudyCharts(node, data.over_rounds, data.sizes)],
    sweep.metrics.length > 0 && ["final values", (node) => new SweepCharts(node, sweep)],
  ].filter(Boolean).map(([label, createCharts]) => [label, { createCharts, node: element("div") }]);
  const holder = element("div", {}, element("p", { class: "card empty" }, "There are no results to draw."));
  // The views use the same element ids, so only one is in the document at a time.
  const showView = (view) => {
    holder.replaceChildren(view.node);
    if (view.charts) view.charts.choose({});
    else view.charts = view.createCharts(view.node);
  };
  if (views.length > 1) main.append(element("div", { class: "controls views" }, menu("view", "Show", views, views[0][1], showView)));
  main.append(holder, ...failuresTable(sweep));
  if (sweep.spec) main.append(element("details", { class: "card" }, element("summary", {}, "Spec"), element("pre", {}, sweep.spec)));
  if (views.length > 0) showView(views[0][1]);
}

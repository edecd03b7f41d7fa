// The page of report.html: one match in full, or several overlaid and then one by one.
{
  const views = namedApart(JSON.parse(document.getElementById("data").textContent).matches ?? []);
  const main = document.querySelector("main");
  main.append(element("p", { class: "brand" }, "Hannan report"));
  if (views.length === 1) {
    document.title = `${views[0].name} · Hannan`;
    new MatchSection(main).update(views[0]);
    main.append(createTranscriptSection(views[0]));
  } else {
    const title = `${views.length} matches compared`;
    document.title = `${title} · Hannan`;
    const matches = views.map(readMatch);
    main.append(element("h1", {}, title),
      ...matches.map((match) => incidentWarnings(match, { named: true })).filter(Boolean), matchesTable(matches));
    main.append(element("p", { class: "note" }, READING_GUIDE));
    new Gallery(main).update([...impulsePlots(matches), ...metricPlots(matches)]);
    for (const view of views) {
      new MatchSection(main, { brief: true }).update(view);
      main.append(createTranscriptSection(view));
    }
  }
}

// Names things that look alike by what differs between them.

/** A Map from each path in YAML, as the server writes it, to its values. A list's items share a path. */
function yamlFields(yaml) {
  const fields = new Map();
  const tokens = /"(?:\\.|[^"\\])*":?|[{}[\]]|[^\s{}[\],"](?:[^{}[\],:\n]|:(?=\S))*:?/g;
  let [blocks, flows, keys] = [[], [], []];
  for (const line of yaml.split("\n")) {
    const [indent] = line.match(/^(?: |- )*/);
    if (flows.length === 0) [blocks, keys] = [blocks.filter(({ depth }) => depth < indent.length), []];
    for (const token of line.slice(indent.length).match(tokens) ?? []) {
      if (token === "{" || token === "[") flows.push(keys.length);
      else if (token === "}" || token === "]") {
        flows.pop();
        keys = keys.slice(0, flows.at(-1) ?? 0);
      } else if (!token.endsWith(":")) {
        const path = [...blocks.map(({ key }) => key), ...keys].join(".");
        if (!fields.has(path)) fields.set(path, []);
        fields.get(path).push(token.trim());
      } else if (flows.length === 0) blocks.push({ depth: indent.length, key: token.slice(0, -1) });
      else keys = [...keys.slice(0, flows.at(-1)), token.slice(0, -1)];
    }
  }
  return fields;
}

/** The shortest ending of a path that no other path has. */
function shortName(path, paths) {
  const endings = path.split(".").map((_, i, parts) => parts.slice(-1 - i).join("."));
  return endings.find((end) => paths.filter((other) => `.${other}`.endsWith(`.${end}`)).length === 1) ?? path;
}

/** For each YAML text, such as "scale 0.1": the first fields that tell it from the others. */
function differences(yamls) {
  const all = yamls.map(yamlFields);
  const paths = [...new Set(all.flatMap((fields) => [...fields.keys()]))];
  let labels = yamls.map(() => []);
  const kinds = (lists) => new Set(lists.map(String)).size;
  for (const path of paths) {
    const longer = labels.map((parts, i) => (all[i].has(path)
      ? [...parts, [shortName(path, paths), shorten(all[i].get(path).join(" "), 24)].filter(Boolean).join(" ")] : parts));
    if (kinds(longer) > kinds(labels)) labels = longer;
  }
  return labels.map((parts) => parts.join(", "));
}

/** Numbers the names that occur more than once. */
function numberedApart(names) {
  return names.map((name, i) => (names.indexOf(name) === names.lastIndexOf(name)
    ? name : `${name} (${names.slice(0, i + 1).filter((other) => other === name).length})`));
}

/** MatchViews from folders of one name take the names of what differs in their specs. */
function namedApart(views) {
  const names = numberedApart(views.map((view) => {
    const namesakes = views.filter(({ name }) => name === view.name);
    if (namesakes.length === 1) return view.name;
    return differences(namesakes.map((other) => other.spec_yaml ?? ""))[namesakes.indexOf(view)] || view.name;
  }));
  return views.map((view, i) => ({ ...view, name: names[i] }));
}

// A row of buttons that fetch files with the token, which a plain link could not send.

class Downloads {
  constructor(parent, prefix) {
    Object.assign(this, { prefix, node: parent.appendChild(element("div", { class: "files" })) });
  }

  offer(files) {
    this.files = files;
    morph(this.node, files.map((file) =>
      element("button", { id: `save-${file}`, "aria-label": `Download ${file}`, click: () => this.save(file) }, `↓ ${file}`)),
    this.message && element("span", { role: "status" }, this.message));
  }

  async save(file) {
    const say = (text) => {
      this.message = text;
      this.offer(this.files);
    };
    say(`Fetching ${file}…`);
    try {
      saveBlob(await getBlob(this.prefix + file), file);
      say("");
    } catch (error) {
      say(`Could not download ${file}: ${error.message}.`);
    }
  }
}

use bumpgate_core::Files;
use bumpgate_source::Language::Python;

use super::{Code, Hook, Manifest, file_hook};

pub(super) fn hooks(files: &dyn Files) -> Vec<Hook> {
    let is_wheel = (files.paths().iter()).any(|path| {
        let top = path.as_str().split_once('/');
        top.is_some_and(|(top, rest)| top.ends_with(".dist-info") && rest == "WHEEL")
    });
    let mut hooks = Vec::new();
    for path in files.paths() {
        let folder = path.parent();
        let is_on_path = ["", "src"].contains(&folder.as_str())
            || [".data/purelib", ".data/platlib"]
                .iter()
                .any(|it| folder.as_str().ends_with(it));
        let name = format!("`{}`", path.file_name());
        match path.file_name() {
            "setup.py" | "hatch_build.py" | "pdm_build.py" | "build.py"
                if folder.is_root() && !is_wheel =>
            {
                hooks.extend(file_hook(
                    files,
                    &format!("{name} build script"),
                    Python,
                    path.as_str(),
                ));
            }
            "sitecustomize.py" | "usercustomize.py" if is_on_path => {
                hooks.extend(file_hook(
                    files,
                    &format!("{name} start-up file"),
                    Python,
                    path.as_str(),
                ));
            }
            _ if path.extension() == Some("pth") && is_on_path => {
                hooks.extend(
                    Manifest::read(files, path.as_str())
                        .iter()
                        .flat_map(path_file),
                );
            }
            _ => {}
        }
    }
    if !is_wheel {
        hooks.extend(own_backend(files));
    }
    hooks
}

/// Python runs each line of a `.pth` file that starts with `import`, at every start.
fn path_file(manifest: &Manifest) -> Vec<Hook> {
    let lines = manifest.content().lines();
    let code = lines.filter(|line| line.starts_with("import ") || line.starts_with("import\t"));
    let code: Vec<_> = code.collect();
    let name = format!("`{}` start-up file", manifest.path.file_name());
    let hook = |first: &&str| manifest.hook(name, first, Code::Script(Python, code.join("\n")));
    code.first().map(hook).into_iter().collect()
}

/// A build backend that the source distribution carries itself.
fn own_backend(files: &dyn Files) -> Option<Hook> {
    let project: toml::Table = Manifest::read(files, "pyproject.toml")?
        .content()
        .parse()
        .ok()?;
    let system = project.get("build-system")?;
    let module = system
        .get("build-backend")?
        .as_str()?
        .split(':')
        .next()?
        .replace('.', "/");
    let folders = system
        .get("backend-path")?
        .as_array()?
        .iter()
        .filter_map(toml::Value::as_str);
    let mut paths =
        folders.flat_map(|it| [".py", "/__init__.py"].map(|end| format!("{it}/{module}{end}")));
    paths.find_map(|path| file_hook(files, "build backend", Python, &path))
}

//! Kubernetes objects, and what Argo CD, Flux and Kustomize make of a repository.

use bumpgate_fakes::fuzz::{self, quoted};
use bumpgate_gitops::{Settings, Survey};
use bumpgate_kube::uses::{self, Migration};
use bumpgate_kube::{Crd, Document, Image, Object, schema};

use crate::tree::{Sides, cases, file, files, path};

const SEEDS: &str = include_str!("seeds/deployments.txt");

#[test]
fn gitops_definitions() {
    let settings = serde_json::json!({ "clusters": "clusters.yaml", "repositories": ["here"] });
    let settings: Settings = serde_json::from_value(settings).unwrap();
    let clusters = "- {name: east, server: 'https://east.example', labels: {tier: live}}";
    let seeds = cases(SEEDS).map(|it| it.to_owned() + &file("clusters.yaml", clusters));
    fuzz::run(300, seeds, |input| {
        let Sides { base, head, paths } = &Sides::of(input);
        let survey = Survey::of([base, head], head, paths, &settings);
        survey.is_some_and(|it| {
            it.judged();
            it.problems.is_empty()
        })
    });
}

#[test]
fn kubernetes_objects() {
    let tests = quoted("stages/render/tests/it").into_iter();
    let tests = tests.filter(|it| it.contains("apiVersion"));
    let own = cases(SEEDS).filter_map(|it| Some(it.split_once("--- objects.yaml\n")?.1));
    let seeds = tests.chain(own.cycle().take(8).map(str::to_owned));
    let migrations = [Migration {
        kind: "Deployment".to_owned(),
        from: "apps/v1".to_owned(),
        to: "apps/v2".to_owned(),
    }];
    fuzz::run(300, seeds, |input| {
        let text = input.text();
        let files = files(file("a.yaml", &text).as_bytes());
        let _ = uses::migrate(&files, &migrations);
        let documents = Document::parse(&path("a.yaml"), &text).unwrap_or_default();
        bumpgate_kube::leaves(&Document::merged(&documents));
        let objects = documents.into_iter().map(|it| Object::all_in(it.value, ""));
        let objects: Vec<_> = objects.flatten().take(20).collect();
        for object in &objects {
            schema::of_built_in(&object.value);
            for image in object.images().flat_map(Image::parse) {
                image.numbers();
            }
            for crd in objects.iter().filter_map(Crd::of) {
                schema::of_custom(crd, &object.value);
            }
        }
        !objects.is_empty()
    });
}

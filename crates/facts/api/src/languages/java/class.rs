//! What one class file offers to code in other packages.

use cafebabe::attributes::{AttributeData, AttributeInfo, InnerClassAccessFlags};
use cafebabe::descriptors::{FieldDescriptor, FieldType, ReturnDescriptor};
use cafebabe::{
    ClassAccessFlags, ClassFile, FieldAccessFlags, FieldInfo, MethodAccessFlags, MethodInfo,
};

use crate::{Kind, Parameter, Passing, Path, Signature, Symbol, Visibility};

pub(super) const CONSTRUCTOR: &str = "<init>";

pub(super) struct Class {
    /// With its fields, and without its methods or nested types.
    pub symbol: Symbol,
    /// Binary names, the superclass first.
    pub supertypes: Vec<String>,
    pub methods: Vec<Method>,
}

pub(super) struct Method {
    pub name: String,
    pub declaration: String,
    /// A method with varargs has two: it takes its elements, or an array of them.
    pub signatures: Vec<Signature>,
    pub returns: Option<Path>,
    pub is_abstract: bool,
}

/// `a/b/Outer$Inner` is the member `Inner` of the root `a.b.Outer`.
pub(super) fn path_of(binary_name: &str) -> Path {
    let mut names = binary_name.split('$');
    let root = Path::module(names.next().unwrap_or_default().replace('/', "."));
    names.fold(root, Path::member)
}

pub(super) fn read(class: &ClassFile<'_>) -> Class {
    let nesting = class.attributes.iter().find_map(|it| match &it.data {
        AttributeData::InnerClasses(all) => all
            .iter()
            .find(|it| *it.inner_class_info == *class.this_class),
        _ => None,
    });
    let is_interface = class.access_flags.contains(ClassAccessFlags::INTERFACE);
    let keyword = if is_interface { "interface" } else { "class" };
    let name = path_of(&class.this_class).joined(".");
    let mut symbol = Symbol::new(Kind::Type, &format!("{keyword} {name}"));
    symbol.deprecated = deprecation(&class.attributes);
    // A protected nested class is public in its own flags.
    if !class.access_flags.contains(ClassAccessFlags::PUBLIC) {
        symbol.visibility = Visibility::Private;
    }
    let visible = FieldAccessFlags::PUBLIC | FieldAccessFlags::PROTECTED;
    let fields = class
        .fields
        .iter()
        .filter(|it| it.access_flags.intersects(visible));
    symbol.members = fields.map(|it| (it.name.to_string(), field(it))).collect();

    let is_inner =
        nesting.is_some_and(|it| !it.access_flags.contains(InnerClassAccessFlags::STATIC));
    let visible = MethodAccessFlags::PUBLIC | MethodAccessFlags::PROTECTED;
    let methods = class.methods.iter().filter(|it| {
        it.access_flags.intersects(visible)
            && !it.access_flags.contains(MethodAccessFlags::SYNTHETIC)
    });
    let supertypes = class.super_class.iter().chain(&class.interfaces);
    Class {
        symbol,
        supertypes: supertypes.map(ToString::to_string).collect(),
        methods: methods.map(|it| method(it, &name, is_inner)).collect(),
    }
}

fn field(field: &FieldInfo<'_>) -> Symbol {
    let declaration = format!("{} {}", simple(&type_name(&field.descriptor)), field.name);
    Symbol {
        alias: instance(&field.descriptor).filter(|_| !is_generic(&field.attributes)),
        deprecated: deprecation(&field.attributes),
        ..Symbol::new(Kind::Unknown, &declaration)
    }
}

fn method(method: &MethodInfo<'_>, class: &str, is_inner: bool) -> Method {
    let is_constructor = method.name == CONSTRUCTOR;
    // The constructor of an inner class is first given the outer instance.
    let hidden = usize::from(is_constructor && is_inner);
    let parameters = method.descriptor.parameters.iter().skip(hidden).zip(1..);
    let parameters = parameters.map(|(ty, position): (_, u32)| Parameter {
        name: format!("argument {position}"),
        ty: Some(type_name(ty)),
        ..Parameter::default()
    });
    let (result, returns) = match &method.descriptor.return_type {
        ReturnDescriptor::Void => ("void".to_owned(), None),
        ReturnDescriptor::Return(ty) => (type_name(ty), instance(ty)),
    };
    let is_exact = !is_generic(&method.attributes);
    let signature = Signature {
        parameters: parameters.collect(),
        result: is_exact.then(|| result.clone()),
        deprecated: deprecation(&method.attributes),
        ..Signature::default()
    };
    let types = signature
        .parameters
        .iter()
        .filter_map(|it| it.ty.as_deref());
    let mut types = types.map(simple).collect::<Vec<_>>().join(", ");
    let mut signatures = vec![signature];
    if method.access_flags.contains(MethodAccessFlags::VARARGS) {
        let mut spread = signatures[0].clone();
        if let Some(last) = spread.parameters.last_mut() {
            last.passing = Passing::OtherPositions;
            last.ty = last
                .ty
                .as_ref()
                .and_then(|it| Some(it.strip_suffix("[]")?.to_owned()));
            types = format!("{}...", types.strip_suffix("[]").unwrap_or(&types));
        }
        signatures.push(spread);
    }
    let declaration = if is_constructor {
        format!("{}({types})", simple(class))
    } else {
        format!("{} {}({types})", simple(&result), method.name)
    };
    Method {
        name: method.name.to_string(),
        declaration,
        signatures,
        returns: returns.filter(|_| is_exact),
        is_abstract: method.access_flags.contains(MethodAccessFlags::ABSTRACT),
    }
}

/// Whether the type of a field or a result is a type variable, of which only a bound is known.
fn is_generic(attributes: &[AttributeInfo<'_>]) -> bool {
    attributes.iter().any(|it| match &it.data {
        AttributeData::Signature(text) => {
            let result = text.rsplit(')').next().unwrap_or_default();
            result.trim_start_matches('[').starts_with('T')
        }
        _ => false,
    })
}

fn deprecation(attributes: &[AttributeInfo<'_>]) -> Option<String> {
    attributes
        .iter()
        .find(|it| matches!(it.data, AttributeData::Deprecated))?;
    let annotations = attributes.iter().flat_map(|it| match &it.data {
        AttributeData::RuntimeVisibleAnnotations(all) => &all[..],
        _ => &[],
    });
    let notes = annotations.filter(|it| simple(&type_name(&it.type_descriptor)) == "Deprecated");
    let notes = notes.flat_map(|it| &it.elements).filter_map(|it| {
        use cafebabe::attributes::AnnotationElementValue::{BooleanConstant, StringConstant};
        match (&*it.name, &it.value) {
            ("since", StringConstant(version)) => Some(format!("since {version}")),
            ("forRemoval", BooleanConstant(1)) => Some("marked for removal".to_owned()),
            _ => None,
        }
    });
    Some(notes.collect::<Vec<_>>().join(", "))
}

fn instance(ty: &FieldDescriptor<'_>) -> Option<Path> {
    match &ty.field_type {
        FieldType::Object(name) if ty.dimensions == 0 => Some(path_of(name).instance()),
        _ => None,
    }
}

fn type_name(ty: &FieldDescriptor<'_>) -> String {
    let element = match &ty.field_type {
        FieldType::Object(name) => &name.replace(['/', '$'], "."),
        FieldType::Boolean => "boolean",
        FieldType::Byte => "byte",
        FieldType::Char => "char",
        FieldType::Double => "double",
        FieldType::Float => "float",
        FieldType::Integer => "int",
        FieldType::Long => "long",
        FieldType::Short => "short",
    };
    element.to_owned() + &"[]".repeat(ty.dimensions.into())
}

fn simple(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

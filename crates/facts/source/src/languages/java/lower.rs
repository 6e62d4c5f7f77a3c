//! Bytecode is read straight through, with a stack of nodes in place of values. Only instructions
//! that move references are modelled, and the stack is emptied wherever that could mislead.

use cafebabe::attributes::{AttributeData, BootstrapMethodEntry, CodeData};
use cafebabe::bytecode::Opcode as Op;
use cafebabe::constant_pool::{BootstrapArgument, LiteralConstant, Loadable, MemberRef};
use cafebabe::descriptors::FieldType;
use cafebabe::{ClassFile, MethodAccessFlags, MethodInfo};

use super::CAPABILITIES;
use crate::ParseError;
use crate::model::{Builder, Id, Node, Program, Trigger};

pub(super) fn class(class: &ClassFile<'_>) -> Result<Program, ParseError> {
    let bootstraps = class.attributes.iter().find_map(|it| match &it.data {
        AttributeData::BootstrapMethods(entries) => Some(&entries[..]),
        _ => None,
    });
    let mut lowering = Lowering {
        b: Builder::new(),
        bootstraps: bootstraps.unwrap_or_default(),
        stack: Vec::new(),
    };
    for field in &class.fields {
        lowering.b.declare(&field.name);
    }
    for method in &class.methods {
        lowering.method(method);
    }
    lowering.b.finish()
}

struct Lowering<'c> {
    b: Builder,
    bootstraps: &'c [BootstrapMethodEntry<'c>],
    stack: Vec<Id>,
}

/// The number of parameters in a descriptor such as `(I[Ljava/lang/String;)V`.
fn arity(descriptor: &str) -> usize {
    let parameters = descriptor.split(['(', ')']).nth(1).unwrap_or_default();
    let count = |part: &str| {
        let primitives = part.split('L').next().unwrap_or_default();
        primitives.matches(char::is_alphabetic).count() + usize::from(part.contains('L'))
    };
    parameters.split(';').map(count).sum()
}

fn pushes_primitive(opcode: &Op<'_>) -> bool {
    matches!(
        opcode,
        Op::AconstNull
            | Op::IconstM1
            | Op::Iconst0
            | Op::Iconst1
            | Op::Iconst2
            | Op::Iconst3
            | Op::Iconst4
            | Op::Iconst5
            | Op::Lconst0
            | Op::Lconst1
            | Op::Fconst0
            | Op::Fconst1
            | Op::Fconst2
            | Op::Dconst0
            | Op::Dconst1
            | Op::Iload(_)
            | Op::Lload(_)
            | Op::Fload(_)
            | Op::Dload(_)
    )
}

impl Lowering<'_> {
    fn method(&mut self, method: &MethodInfo<'_>) {
        self.b.open_function();
        let mut slot = usize::from(!method.access_flags.contains(MethodAccessFlags::STATIC));
        for parameter in &method.descriptor.parameters {
            self.b.parameter(Some(&format!("#{slot}")));
            let is_wide = matches!(parameter.field_type, FieldType::Long | FieldType::Double);
            slot += 1 + usize::from(is_wide && parameter.dimensions == 0);
        }
        for attribute in &method.attributes {
            if let AttributeData::Code(code) = &attribute.data {
                self.code(code);
            }
        }
        let trigger = (method.name == "<clinit>").then_some(Trigger::Load);
        let function = self.b.close_function(trigger);
        let name = format!("{}{}", method.name, method.descriptor);
        let target = self.b.declare(&name);
        self.b.hoist(target, function);
        // A class that is handed to a thread is known by this name.
        if method.name == "run" {
            let target = self.b.declare("run");
            self.b.hoist(target, function);
        }
    }

    fn code(&mut self, code: &CodeData<'_>) {
        let lines = code.attributes.iter().find_map(|it| match &it.data {
            AttributeData::LineNumberTable(lines) => Some(&lines[..]),
            _ => None,
        });
        let mut lines = lines.unwrap_or_default().iter().peekable();
        self.stack.clear();
        for (offset, opcode) in code.bytecode.iter().flat_map(|it| &it.opcodes) {
            while let Some(line) = lines.next_if(|it| usize::from(it.start_pc) <= *offset) {
                self.b.at = line.line_number.into();
            }
            let pushed = self.instruction(opcode);
            self.stack.extend(pushed);
        }
    }

    fn pop(&mut self) -> Id {
        self.stack.pop().unwrap_or(Id::UNKNOWN)
    }

    fn arguments(&mut self, descriptor: &str) -> Vec<Id> {
        let mut arguments: Vec<_> = (0..arity(descriptor)).map(|_| self.pop()).collect();
        arguments.reverse();
        arguments
    }

    fn constant(&mut self, constant: &LiteralConstant<'_>) -> Id {
        match constant {
            LiteralConstant::String(text) => self.b.text(text),
            LiteralConstant::Integer(number) => self.b.number(Some(*number)),
            _ => Id::UNKNOWN,
        }
    }

    fn member(&mut self, member: &MemberRef<'_>, with_descriptor: bool) -> Id {
        let (class, named) = (&member.class_name, &member.name_and_type);
        // A class loader calls this on itself, under its own name.
        let class = match &*named.name {
            "defineClass" => "java/lang/ClassLoader",
            _ => class,
        };
        let is_library = CAPABILITIES.member(class).is_some();
        let module = self.b.import(class);
        if with_descriptor && !is_library {
            return self
                .b
                .member(module, &format!("{}{}", named.name, named.descriptor));
        }
        self.b.member(module, &named.name)
    }

    /// What the instruction pushes.
    fn instruction(&mut self, opcode: &Op<'_>) -> Option<Id> {
        Some(match opcode {
            Op::Ldc(it) | Op::LdcW(it) | Op::Ldc2W(it) => match it {
                Loadable::LiteralConstant(constant) => self.constant(constant),
                _ => Id::UNKNOWN,
            },
            Op::Bipush(number) => self.b.number(Some(*number)),
            Op::Sipush(number) => self.b.number(Some(*number)),
            _ if pushes_primitive(opcode) => Id::UNKNOWN,
            Op::Aload(slot) => self.b.declare(&format!("#{slot}")),
            Op::Astore(slot) => {
                let (target, value) = (self.b.declare(&format!("#{slot}")), self.pop());
                self.b.assign(target, value);
                return None;
            }
            Op::New(_) => self.b.hold(Id::UNKNOWN),
            Op::Anewarray(_) | Op::Newarray(_) => {
                self.pop();
                let array = self.b.group(Node::List, &[]);
                self.b.hold(array)
            }
            Op::Aastore | Op::Bastore | Op::Castore | Op::Iastore => {
                let (value, _, array) = (self.pop(), self.pop(), self.pop());
                let push = self.b.method(array, "push", &[value]);
                self.b.statement(push);
                return None;
            }
            Op::Aaload | Op::Baload | Op::Caload | Op::Iaload => {
                let (_, array) = (self.pop(), self.pop());
                self.b.node(Node::Element(array))
            }
            Op::Ixor => {
                let xor = Node::Xor(self.pop(), self.pop());
                let xor = self.b.node(xor);
                self.b.hold(xor)
            }
            Op::Dup => *self.stack.last()?,
            Op::Getstatic(field) | Op::Getfield(field) => {
                if matches!(opcode, Op::Getfield(_)) {
                    self.pop();
                }
                self.member(field, false)
            }
            Op::Putstatic(field) | Op::Putfield(field) => {
                let (value, target) = (self.pop(), self.member(field, false));
                self.b.assign(target, value);
                self.stack.clear();
                return None;
            }
            Op::Invokestatic(method) => return self.invoke(method, false),
            Op::Invokevirtual(method)
            | Op::Invokespecial(method)
            | Op::Invokeinterface(method, _) => {
                return self.invoke(method, true);
            }
            Op::Invokedynamic(site) => {
                let arguments = self.arguments(&site.name_and_type.descriptor);
                let value = self.dynamic(site.attr_index.into(), &arguments);
                self.b.hold(value)
            }
            Op::Areturn => {
                let value = self.pop();
                self.b.give_back(value);
                return None;
            }
            Op::Checkcast(_)
            | Op::Iinc(..)
            | Op::Nop
            | Op::Goto(_)
            | Op::I2b
            | Op::I2c
            | Op::I2l
            | Op::L2i => return None,
            Op::Arraylength | Op::Instanceof(_) => {
                self.pop();
                Id::UNKNOWN
            }
            Op::Pop
            | Op::Istore(_)
            | Op::Iadd
            | Op::Isub
            | Op::Imul
            | Op::Irem
            | Op::Iand
            | Op::Ifeq(_)
            | Op::Ifne(_)
            | Op::Ifnull(_)
            | Op::Ifnonnull(_) => {
                self.pop();
                return None;
            }
            _ => {
                self.stack.clear();
                return None;
            }
        })
    }

    fn invoke(&mut self, method: &MemberRef<'_>, has_receiver: bool) -> Option<Id> {
        let (name, descriptor) = (&method.name_and_type.name, &method.name_and_type.descriptor);
        let arguments = self.arguments(descriptor);
        let receiver = if has_receiver {
            self.pop()
        } else {
            Id::UNKNOWN
        };
        let class = CAPABILITIES.member(&method.class_name);
        let is_listed = class.is_some_and(|it| it.member(name).is_some());
        let is_plain = method.class_name.starts_with("java") && !is_listed;
        let call = if is_plain && has_receiver && name != "<init>" {
            self.b.method(receiver, name, &arguments)
        } else {
            let callee = self.member(method, true);
            let callee = self.b.group(Node::Either, &[callee, receiver]);
            self.b.call(callee, &arguments)
        };
        if name == "<init>" {
            let class = self.b.import(&method.class_name);
            let choices = [
                call,
                if is_listed || is_plain {
                    Id::UNKNOWN
                } else {
                    class
                },
            ];
            let instance = self.b.group(Node::Either, &choices);
            self.b.assign(receiver, instance);
            return None;
        }
        let result = self.b.hold(call);
        (!descriptor.ends_with(")V")).then_some(result)
    }

    /// A lambda, or a concatenation whose recipe has U+0001 where each argument goes.
    fn dynamic(&mut self, bootstrap: usize, arguments: &[Id]) -> Id {
        for argument in self
            .bootstraps
            .get(bootstrap)
            .iter()
            .flat_map(|it| &it.arguments)
        {
            match argument {
                BootstrapArgument::MethodHandle(handle) => {
                    let (class, named) = (self.b.import(&handle.class_name), &handle.member_ref);
                    let name = format!("{}{}", named.name, named.descriptor);
                    let function = self.b.member(class, &name);
                    return self
                        .b
                        .group(Node::Either, &[&[function], arguments].concat());
                }
                BootstrapArgument::LiteralConstant(LiteralConstant::String(recipe)) => {
                    let mut parts = Vec::new();
                    for (index, text) in recipe.split('\u{1}').take(arguments.len() + 1).enumerate()
                    {
                        parts.push(self.b.text(text));
                        parts.extend(arguments.get(index));
                    }
                    return self.b.group(Node::Concat, &parts);
                }
                _ => {}
            }
        }
        self.b.group(Node::Mix, arguments)
    }
}

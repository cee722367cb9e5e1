//! Fills a [`CodeObject`] from the tables of its ELF file.

use std::borrow::Cow;

use bytes::Bytes;
use object::elf::{self, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SectionIndex, SymbolIndex};

use super::{Abi, CodeObject, Section, Symbol, SymbolKind};
use crate::elf::Header;
use crate::error::{Error, Place};
use crate::{Referent, Relocation, RelocationKind, kernel, limits};

const NT_AMDGPU_METADATA: u32 = 32;
const SHT_RELR: u32 = 19;
const SHT_CREL: u32 = 0x4000_0014;
const SHT_ANDROID_RELA: u32 = 0x6000_0002;

impl CodeObject {
    pub(crate) fn read(data: Bytes, place: Place) -> Result<Self, Error> {
        let mut object = read_header(&data, place)?;
        crate::elf::extent(&data, place)?;
        object.file = data.clone();
        let table = crate::elf::header(&data, place)?
            .sections(LE, &data[..])
            .map_err(|error| place.malformed("the ELF section table", error))?;
        if table.is_empty() {
            return Err(place.unsupported("a code object with no section table"));
        }
        let mut reader = Reader {
            data: &data,
            place,
            linked: object.linked,
            table,
            loaded: vec![None; table.len()],
            name_bytes: 0,
        };
        reader.check_sections_fit()?;
        reader.sections(&mut object)?;
        object.symbols = reader.symbols(&object.sections)?;
        object.relocations = reader.relocations(&object)?;
        object.notes = reader.notes()?;
        if matches!(object.abi, Abi::Hsa { .. }) {
            object.kernels = kernel::find(&object)?;
        }
        Ok(object)
    }
}

fn read_header(data: &[u8], place: Place) -> Result<CodeObject, Error> {
    if crate::elf::is_bitcode(data) {
        return Err(place.unsupported("LLVM bitcode in place of machine code"));
    }
    if !crate::elf::is_code_object(data) {
        return Err(place.malformed("the code object", "it is not a 64-bit ELF file for AMD GPUs"));
    }
    let header = crate::elf::header(data, place)?;
    let abi = crate::elf::abi(header);
    if let Abi::Hsa { version: version @ (..3 | 7..) } = abi {
        return Err(place.unsupported(format_args!("code object version {version}")));
    }
    let linked = match header.e_type(LE) {
        elf::ET_REL => false,
        elf::ET_DYN | elf::ET_EXEC => true,
        other => return Err(place.unsupported(format_args!("ELF file type {other}"))),
    };
    Ok(CodeObject::empty(place, crate::elf::target(data, place)?, abi, linked))
}

/// Where a section of the file went.
#[derive(Clone, Copy)]
struct Loaded {
    address: u64,
    /// Its index among the object's sections; `None` if it is empty.
    index: Option<usize>,
}

struct Reader<'a> {
    data: &'a Bytes,
    place: Place,
    linked: bool,
    table: SectionTable<'a, Header>,
    loaded: Vec<Option<Loaded>>,
    name_bytes: u64,
}

impl<'a> Reader<'a> {
    fn bytes(&self) -> &'a [u8] {
        self.data
    }

    fn place_of(&self, section: &SectionHeader64<LE>) -> Place {
        self.place.plus(section.sh_offset(LE))
    }

    /// Sections that share bytes could make a small file cost any amount of work.
    fn check_sections_fit(&self) -> Result<(), Error> {
        let sizes = self.table.iter().skip(1).filter_map(|section| section.file_range(LE));
        if sizes.fold(0u64, |sum, (_, size)| sum.saturating_add(size)) > self.data.len() as u64 {
            return Err(self
                .place
                .malformed("the code object", "its sections overlap in the file"));
        }
        Ok(())
    }

    fn name(
        &mut self,
        bytes: object::Result<&'a [u8]>,
        place: Place,
    ) -> Result<Cow<'a, str>, Error> {
        let bytes = bytes.map_err(|error| place.malformed("a name", error))?;
        self.name_bytes += bytes.len() as u64;
        let limit = self.data.len() as u64 * limits::NAME_RATIO;
        place.limit("bytes of names", self.name_bytes, limit)?;
        // The strict check is many times quicker.
        Ok(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed))
    }

    fn sections(&mut self, object: &mut CodeObject) -> Result<(), Error> {
        let has = |section: &SectionHeader64<LE>, flag| section.sh_flags(LE) & u64::from(flag) != 0;
        let mut order: Vec<_> = self
            .table
            .enumerate()
            .skip(1)
            .filter(|(_, section)| has(section, elf::SHF_ALLOC))
            .collect();
        if self.linked {
            order.sort_by_key(|(_, section)| section.sh_addr(LE));
        } else {
            order.sort_by_key(|(_, section)| !has(section, elf::SHF_EXECINSTR));
        }
        for (index, section) in order {
            let (place, size) = (self.place_of(section), section.sh_size(LE));
            let name = self.name(self.table.section_name(LE, section), place)?.into_owned();
            let damaged = |why: &str| place.malformed(format_args!("section {name:?}"), why);
            let address = if self.linked {
                section.sh_addr(LE)
            } else {
                let alignment = section.sh_addralign(LE).max(1);
                object.sections_end().checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
            };
            object.check_image_size(address.saturating_add(size))?;
            let kept = (size > 0).then_some(object.sections.len());
            self.loaded[index.0] = Some(Loaded { address, index: kept });
            if size == 0 {
                continue;
            }
            if address < object.sections_end() {
                return Err(damaged("its addresses overlap another section's"));
            }
            let contents =
                section.data(LE, self.bytes()).map_err(|_| damaged("it is outside the file"))?;
            object.sections.push(Section {
                name,
                addresses: address..address + size,
                alignment: section.sh_addralign(LE).max(1),
                executable: has(section, elf::SHF_EXECINSTR),
                writable: has(section, elf::SHF_WRITE),
                place,
                contents: self.data.slice_ref(contents),
            });
        }
        Ok(())
    }

    fn symbol_table(&self, kind: u32) -> Result<SymbolTable<'a, Header>, Error> {
        self.table
            .symbols(LE, self.bytes(), kind)
            .map_err(|error| self.place.malformed("the symbol table of the code object", error))
    }

    /// The section and address of a symbol that is in the image.
    fn locate(
        &self,
        table: &SymbolTable<'a, Header>,
        index: SymbolIndex,
        symbol: &Sym64<LE>,
    ) -> Option<(Option<usize>, u64)> {
        let section = table.symbol_section(LE, symbol, index).ok()??;
        let loaded = (*self.loaded.get(section.0)?)?;
        let start = if self.linked { 0 } else { loaded.address };
        Some((loaded.index, start.wrapping_add(symbol.st_value(LE))))
    }

    fn symbols(&mut self, sections: &[Section]) -> Result<Vec<Symbol>, Error> {
        let mut symbols = Vec::new();
        for table in [self.symbol_table(elf::SHT_SYMTAB)?, self.symbol_table(elf::SHT_DYNSYM)?] {
            for (index, symbol) in table.enumerate() {
                let kind = match symbol.st_type() {
                    elf::STT_FUNC => SymbolKind::Function,
                    elf::STT_OBJECT => SymbolKind::Data,
                    elf::STT_NOTYPE => SymbolKind::Label,
                    _ => continue,
                };
                let Some((Some(section), address)) = self.locate(&table, index, symbol) else {
                    continue;
                };
                let name = self.name(table.symbol_name(LE, symbol), self.place)?;
                let within = &sections[section].addresses;
                if !name.is_empty() && (within.start..=within.end).contains(&address) {
                    symbols.push(((address, kind, name), symbol.st_size(LE), section));
                }
            }
        }
        // Most are in both tables, so names are copied only once the repeats are gone.
        symbols.sort_by(|a, b| a.0.cmp(&b.0));
        symbols.dedup();
        let owned = symbols.into_iter().map(|((address, kind, name), size, section)| Symbol {
            name: name.into_owned(),
            address,
            size,
            kind,
            section,
        });
        Ok(owned.collect())
    }

    fn relocations(&mut self, object: &CodeObject) -> Result<Vec<Relocation>, Error> {
        let tables = [self.symbol_table(elf::SHT_SYMTAB)?, self.symbol_table(elf::SHT_DYNSYM)?];
        let mut relocations = Vec::new();
        for section in self.table.iter() {
            let kind = section.sh_type(LE);
            if ![elf::SHT_RELA, elf::SHT_REL, SHT_RELR, SHT_CREL, SHT_ANDROID_RELA].contains(&kind)
            {
                continue;
            }
            let Some(start) = self.relocated_from(section) else { continue };
            let place = self.place_of(section);
            let damaged =
                |why: &dyn std::fmt::Display| place.malformed("the relocation table", why);
            let explicit = section.rela(LE, self.bytes()).map_err(|e| damaged(&e))?;
            let implicit = section.rel(LE, self.bytes()).map_err(|e| damaged(&e))?;
            let (rows, link) = match (explicit, implicit) {
                (Some((rows, link)), _) => (Cow::Borrowed(rows), link),
                (_, Some((rows, link))) => (rows.iter().map(|&it| it.into()).collect(), link),
                _ => return Err(place.unsupported("a packed relocation table")),
            };
            let symbols = tables.iter().find(|table| table.section() == link);
            for row in rows.iter().filter(|row| row.r_type(LE, false) != 0) {
                let (symbol, referent) = match (row.symbol(LE, false), symbols) {
                    (None, _) => (String::new(), Referent::Absolute(0)),
                    (Some(index), Some(symbols)) => self.referent(symbols, index, place)?,
                    (Some(_), None) => return Err(damaged(&"it has no symbol table")),
                };
                let address = start.wrapping_add(row.r_offset(LE));
                let kind = RelocationKind::from_number(row.r_type(LE, false));
                let addend = match explicit {
                    Some(_) => row.r_addend(LE),
                    None => object.implicit_addend(kind, address)?,
                };
                relocations.push(Relocation { address, kind, symbol, referent, addend });
            }
        }
        relocations.sort_by_key(|relocation| relocation.address);
        Ok(relocations)
    }

    /// The address that a relocation table's offsets count from, if a loader applies it.
    fn relocated_from(&self, table: &SectionHeader64<LE>) -> Option<u64> {
        if self.linked {
            (table.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0).then_some(0)
        } else {
            Some((*self.loaded.get(table.sh_info(LE) as usize)?)?.address)
        }
    }

    fn referent(
        &mut self,
        table: &SymbolTable<'a, Header>,
        index: SymbolIndex,
        place: Place,
    ) -> Result<(String, Referent), Error> {
        let symbol = table.symbol(index).map_err(|error| place.malformed("a relocation", error))?;
        let name = match self.table.section(SectionIndex(symbol.st_shndx(LE).into())) {
            Ok(section) if symbol.st_type() == elf::STT_SECTION => {
                self.table.section_name(LE, section)
            }
            _ => table.symbol_name(LE, symbol),
        };
        let referent = match self.locate(table, index, symbol) {
            Some((_, address)) => Referent::Image(address),
            None if symbol.is_absolute(LE) => Referent::Absolute(symbol.st_value(LE)),
            None if symbol.is_undefined(LE) && symbol.is_weak() => Referent::Absolute(0),
            None => Referent::Undefined,
        };
        Ok((self.name(name, place)?.into_owned(), referent))
    }

    fn notes(&self) -> Result<Vec<(Place, Bytes)>, Error> {
        let mut found = Vec::new();
        for section in self.table.iter() {
            let place = self.place_of(section);
            let damaged = |error| place.malformed("the note section", error);
            let Some(mut notes) = section.notes(LE, self.bytes()).map_err(damaged)? else {
                continue;
            };
            while let Some(note) = notes.next().map_err(damaged)? {
                if note.name() == b"AMDGPU" && note.n_type(LE) == NT_AMDGPU_METADATA {
                    found.push((place, self.data.slice_ref(note.desc())));
                }
            }
        }
        Ok(found)
    }
}

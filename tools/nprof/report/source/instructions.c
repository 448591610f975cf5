#include "report/source/instructions.h"

#include "profile/diagnostics.h"

#include <capstone.h>

static const struct architecture {
    int machine;
    cs_arch name;
    cs_mode mode;
} architectures[] = {
    {EM_X86_64, CS_ARCH_X86, CS_MODE_64},
    {EM_386, CS_ARCH_X86, CS_MODE_32},
    {EM_AARCH64, CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN},
};

static bool open_decoder(const ElfFile *file, bool intel_syntax, csh *decoder)
{
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++) {
        const struct architecture *architecture = &architectures[i];
        if (architecture->machine != file->header.e_machine ||
            cs_open(architecture->name, architecture->mode, decoder) != CS_ERR_OK)
            continue;
        if (architecture->name == CS_ARCH_X86 && !intel_syntax)
            cs_option(*decoder, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
        /* What capstone does not know is shown as bytes, and decoding goes on after it. */
        cs_option(*decoder, CS_OPT_SKIPDATA, CS_OPT_ON);
        return true;
    }
    return false;
}

/* Only a direct branch has a bare address as its one operand: `callq 0x1130`, `bl #0x1130`. */
static uint64_t branch_target(const cs_insn *decoded)
{
    const char *operand = decoded->op_str + (decoded->op_str[0] == '#');
    char *end;
    uint64_t target = g_ascii_strtoull(operand, &end, 16);
    return decoded->id && g_str_has_prefix(operand, "0x") && !*end ? target : 0;
}

static void clear_instruction(void *instruction)
{
    g_free(((struct instruction *)instruction)->text);
}

GArray *decode_instructions(const ElfFile *file, struct code_range function, bool intel_syntax,
                            GError **error)
{
    const uint8_t *code = elf_file_bytes(file, function.start, function.size);
    csh decoder;
    if (!code) {
        fail(error, "%s has symbols but no code; pass the binary itself", file->path);
        return NULL;
    }
    if (!open_decoder(file, intel_syntax, &decoder)) {
        fail(error, "cannot disassemble %s: only x86 and AArch64 are supported", file->path);
        return NULL;
    }
    GArray *instructions = g_array_new(false, false, sizeof(struct instruction));
    g_array_set_clear_func(instructions, clear_instruction);
    cs_insn *decoded = cs_malloc(decoder);
    size_t size = function.size;
    while (cs_disasm_iter(decoder, &code, &size, &function.start, decoded)) {
        struct instruction instruction = {
            decoded->address, branch_target(decoded),
            g_strchomp(g_strdup_printf("%-6s %s", decoded->mnemonic, decoded->op_str))};
        g_array_append_val(instructions, instruction);
    }
    cs_free(decoded, 1);
    cs_close(&decoder);
    return instructions;
}

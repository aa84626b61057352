// The objects behind the opaque pointers of crfkit.h. Each holds a runtime/cgo.Handle.
#pragma once

#include <stdlib.h>

#include "crfkit.h"

struct crfkit_model {
    uintptr_t handle;
    crfkit_model_info info;
};

struct crfkit_tagger {
    uintptr_t handle;
};

struct crfkit_trainer {
    uintptr_t handle;
    char *held_out_scores; // of the last pass
};

NAME := heat
include ../example.mk

# main.c keeps its plates on the GPU with the CUDA runtime, unless there is no GPU to use.
ifeq ($(MODE),cpu)
CPPFLAGS += -DON_CPU
else
LDLIBS += $(CUDA_LIBRARIES) -lcudart
endif

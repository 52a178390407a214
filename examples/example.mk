# Builds the example $(NAME) from $(NAME).ew and main.c:  make [MODE=nvcc|nvrtc|ptx|cpu] [run]

EWISE     ?= ewise
MODE      ?= nvcc
OUT       ?= build/$(MODE)
CUDA_HOME ?= /usr/local/cuda
NVCC      ?= $(CUDA_HOME)/bin/nvcc
CFLAGS    ?= -O2 -Wall -Wextra
NVCCFLAGS ?= -O2 -Xcompiler -Wall,-Wextra

CUDA_LIBRARIES := -L$(CUDA_HOME)/lib64 -L$(CUDA_HOME)/lib64/stubs -Wl,-rpath,$(CUDA_HOME)/lib64
LIBS_nvcc      := $(CUDA_LIBRARIES) -lcudart -lstdc++
LIBS_nvrtc     := $(CUDA_LIBRARIES) -lnvrtc -lcuda -pthread
LIBS_ptx       := -ldl -pthread
SUFFIX         := $(if $(filter nvcc,$(MODE)),cu,c)
INCLUDES       := -I$(OUT) -isystem $(CUDA_HOME)/include
GENERATE        = $(EWISE) gen --mode $(MODE) -o $(OUT) $(EWISE_FLAGS)

$(OUT)/$(NAME): main.c $(OUT)/$(NAME).o $(OUT)/$(NAME).h
	$(CC) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) $(filter-out %.h,$^) $(LIBS_$(MODE)) $(LDLIBS) -lm -o $@

# One pattern rule makes both the header and the source.
$(OUT)/%.h $(OUT)/%.$(SUFFIX): %.ew
	$(GENERATE) $<

$(OUT)/%.o: $(OUT)/%.cu
	$(NVCC) $(NVCCFLAGS) -c $< -o $@

$(OUT)/%.o: $(OUT)/%.c
	$(CC) $(INCLUDES) $(CFLAGS) -c $< -o $@

.SECONDARY:
.PHONY: run generate
run: $(OUT)/$(NAME)
	$<

generate:
	$(GENERATE) $(NAME).ew $(CHECK)

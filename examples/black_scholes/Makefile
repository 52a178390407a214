NAME := black_scholes
include ../example.mk

/* SPDX-License-Identifier: MIT */
/* Tracy's macros for C++, recorded by lever. docs/tracy.md says what each becomes. */
#ifndef LEVER_COMPAT_TRACY_HPP
#define LEVER_COMPAT_TRACY_HPP

#include "common.h"

namespace tracy
{
enum class PlotFormatType : uint8_t { Number, Memory, Percentage, Watt };

#ifdef LEVER_TRACY_
inline void SetThreadName(const char *name)
{
	lever_thread_name(name);
}

class ScopedZone {
public:
	LEVER_INLINE_ ScopedZone(lever_site *site, bool active)
		: token_(lever_tracy_begin_(site, active)), site_(site)
	{
	}
	LEVER_INLINE_ ScopedZone(lever_site *site, bool active, const char *name)
		: token_(active ? lever_zone_begin_named(site, name, strlen(name)) : 0), site_(site)
	{
	}
	ScopedZone(const ScopedZone &) = delete;
	ScopedZone &operator=(const ScopedZone &) = delete;
	LEVER_INLINE_ ~ScopedZone()
	{
		if (token_) {
			lever_zone_end(named_);
			lever_zone_end(token_);
		}
	}

	/** A zone that has begun keeps its name, so the rest of it becomes a zone within it. */
	LEVER_INLINE_ void Name(const char *name, size_t size)
	{
		if (token_ && !named_)
			named_ = lever_zone_begin_named(site_, name, size);
	}
	LEVER_INLINE_ bool IsActive() const
	{
		return token_ != 0;
	}
	template <class... Ignored> LEVER_INLINE_ void Text(const Ignored &...) const
	{
	}
	template <class Ignored> LEVER_INLINE_ void Value(const Ignored &) const
	{
	}

private:
	uint64_t token_, named_ = 0;
	lever_site *site_;
};
#else
inline void SetThreadName(const char *)
{
}
#endif

inline void SetThreadNameWithHint(const char *name, int32_t)
{
	SetThreadName(name);
}

/* lever starts and stops by itself. */
inline void StartupProfiler()
{
}
inline void ShutdownProfiler()
{
}
} // namespace tracy

#ifdef LEVER_TRACY_
#define LEVER_TRACY_ZONE_(variable, name, ...)                      \
	LEVER_TRACY_SITE_(TracyConcat(lever_site_, variable), name); \
	tracy::ScopedZone variable(&TracyConcat(lever_site_, variable), __VA_ARGS__)
/* The variable of an inner scope hides that of an outer one on purpose. */
#define LEVER_TRACY_SCOPED_(name)                                                    \
	_Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"") \
	LEVER_TRACY_ZONE_(___tracy_scoped_zone, name, true);                          \
	_Pragma("GCC diagnostic pop")
#define ZoneIsActiveV(variable) variable.IsActive()
#define TracyIsConnected (lever_is_recording() != 0)
#define TracyIsStarted true
#else
#define LEVER_TRACY_ZONE_(...)
#define LEVER_TRACY_SCOPED_(name)
#define ZoneIsActiveV(variable) false
#define TracyIsConnected false
#define TracyIsStarted false
#endif

/* Zones. Colours and the depths of call stacks are left out unread. */
#define ZoneScoped LEVER_TRACY_SCOPED_(TracyFunction)
#define ZoneScopedN(name) LEVER_TRACY_SCOPED_(name)
#define ZoneScopedC(color) ZoneScoped
#define ZoneScopedNC(name, color) ZoneScopedN(name)
#define ZoneScopedS(depth) ZoneScoped
#define ZoneScopedNS(name, depth) ZoneScopedN(name)
#define ZoneScopedCS(color, depth) ZoneScoped
#define ZoneScopedNCS(name, color, depth) ZoneScopedN(name)

#define ZoneNamed(variable, active) LEVER_TRACY_ZONE_(variable, TracyFunction, active)
#define ZoneNamedN(variable, name, active) LEVER_TRACY_ZONE_(variable, name, active)
#define ZoneNamedC(variable, color, active) ZoneNamed(variable, active)
#define ZoneNamedNC(variable, name, color, active) ZoneNamedN(variable, name, active)
#define ZoneNamedS(variable, depth, active) ZoneNamed(variable, active)
#define ZoneNamedNS(variable, name, depth, active) ZoneNamedN(variable, name, active)
#define ZoneNamedCS(variable, color, depth, active) ZoneNamed(variable, active)
#define ZoneNamedNCS(variable, name, color, depth, active) ZoneNamedN(variable, name, active)

#define ZoneTransient(variable, active) ZoneNamed(variable, active)
#define ZoneTransientN(variable, name, active) LEVER_TRACY_ZONE_(variable, "", active, name)
#define ZoneTransientNC(variable, name, color, active) ZoneTransientN(variable, name, active)
#define ZoneTransientS(variable, depth, active) ZoneTransient(variable, active)
#define ZoneTransientNS(variable, name, depth, active) ZoneTransientN(variable, name, active)

#define ZoneNameV(variable, text, size) LEVER_TRACY_DO_(variable.Name(text, size))
#define ZoneNameVF(variable, ...) LEVER_TRACY_DO_(variable.Text(__VA_ARGS__))
#define ZoneTextV(variable, text, size) LEVER_TRACY_DO_(variable.Text(text, size))
#define ZoneTextVF(variable, ...) LEVER_TRACY_DO_(variable.Text(__VA_ARGS__))
#define ZoneValueV(variable, value) LEVER_TRACY_DO_(variable.Value(value))
#define ZoneColorV(variable, color) LEVER_TRACY_DO_(variable.Text())
#define ZoneName(text, size) ZoneNameV(___tracy_scoped_zone, text, size)
#define ZoneNameF(...) ZoneNameVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneText(text, size) ZoneTextV(___tracy_scoped_zone, text, size)
#define ZoneTextF(...) ZoneTextVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneValue(value) ZoneValueV(___tracy_scoped_zone, value)
#define ZoneColor(color) ZoneColorV(___tracy_scoped_zone, color)
#define ZoneIsActive ZoneIsActiveV(___tracy_scoped_zone)

/* Frames, plots and messages */
#define FrameMark LEVER_TRACY_DO_(lever_tracy_frame_(nullptr))
#define FrameMarkNamed(name) LEVER_TRACY_DO_(lever_tracy_frame_(name))
#define FrameMarkStart(name) LEVER_TRACY_DROP_(name)
#define FrameMarkEnd(name) FrameMarkNamed(name)
#define TracyPlot(name, value) LEVER_TRACY_DO_(lever_counter(name, static_cast<double>(value)))
#define TracyMessage(text, size) LEVER_TRACY_DO_(lever_tracy_message_(text, size))
#define TracyMessageL(text) LEVER_TRACY_DO_(lever_mark(text))
#define TracyMessageC(text, size, color) TracyMessage(text, size)
#define TracyMessageLC(text, color) TracyMessageL(text)
#define TracyMessageS(text, size, depth) TracyMessage(text, size)
#define TracyMessageLS(text, depth) TracyMessageL(text)
#define TracyMessageCS(text, size, color, depth) TracyMessage(text, size)
#define TracyMessageLCS(text, color, depth) TracyMessageL(text)

/* `lever profile` sees locks and allocations with no markup. */
#define TracyLockable(type, variable) type variable
#define TracyLockableN(type, variable, description) type variable
#define TracySharedLockable(type, variable) type variable
#define TracySharedLockableN(type, variable, description) type variable
#define LockableBase(type) type
#define SharedLockableBase(type) type
#define LockMark(variable) static_cast<void>(variable)
#define LockableName(variable, text, size) LEVER_TRACY_DROP_(text, size)
#define TracyAlloc(pointer, size) LEVER_TRACY_DROP_(pointer, size)
#define TracyAllocN(pointer, size, name) TracyAlloc(pointer, size)
#define TracyAllocS(pointer, size, depth) TracyAlloc(pointer, size)
#define TracyAllocNS(pointer, size, depth, name) TracyAlloc(pointer, size)
#define TracySecureAlloc(pointer, size) TracyAlloc(pointer, size)
#define TracySecureAllocN(pointer, size, name) TracyAlloc(pointer, size)
#define TracySecureAllocS(pointer, size, depth) TracyAlloc(pointer, size)
#define TracySecureAllocNS(pointer, size, depth, name) TracyAlloc(pointer, size)
#define TracyFree(pointer)
#define TracyFreeN(pointer, name)
#define TracyFreeS(pointer, depth)
#define TracyFreeNS(pointer, depth, name)
#define TracySecureFree(pointer)
#define TracySecureFreeN(pointer, name)
#define TracySecureFreeS(pointer, depth)
#define TracySecureFreeNS(pointer, depth, name)

/* These speak only to Tracy's viewer. */
#define TracyNoop
#define TracyAppInfo(text, size) LEVER_TRACY_DROP_(text, size)
#define TracySetProgramName(name) LEVER_TRACY_DROP_(name)
#define TracyPlotConfig(...)
#define TracyLogString(...)
#define TracyMemoryDiscard(...)
#define TracyMemoryDiscardS(...)
#define TracyParameterRegister(...)
#define TracyParameterSetup(...)
#define TracySourceCallbackRegister(...)
#define TracyFiberEnter(...)
#define TracyFiberEnterHint(...)
#define TracyFiberLeave
#define FrameImage(...)

#endif
